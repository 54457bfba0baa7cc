"""Where links meet, and which way their lines run."""

import numpy as np
import pyarrow as pa

from roadgraph.arrays import BoolArray, Float64Array, Int64Array, UInt64Array
from roadgraph.errors import InputError
from roadgraph.keys import GOLDEN, text_keys
from roadgraph.network.columns import text_array, to_arrow
from roadgraph.network.geometry import EQUATOR_M_PER_DEGREE, Lines, per_line, polylines, reverse_where, to_wkb
from roadgraph.readers.network.draft import Draft

SPOTS_PER_DEGREE = 10**7  # about a centimetre, and OpenStreetMap's own precision
WIDEST_JUNCTION_M = 250


def spots_of(lines: Lines) -> UInt64Array:
    """Return a number for each point that only points in the same place share."""
    x, y = (np.rint((values + 180) * SPOTS_PER_DEGREE).astype(np.uint64) for values in (lines.lon, lines.lat))
    return x << np.uint64(32) | y


def _end_spots(lines: Lines) -> UInt64Array:
    ends = np.column_stack(lines.ends())
    return spots_of(Lines(lines.offsets, lines.lon[ends], lines.lat[ends]))


def spans_between_junctions(
    owner: Int64Array, node: Int64Array, present: BoolArray, forced: BoolArray | None = None
) -> tuple[Int64Array, Int64Array]:
    """Cut lines where they share a node, and where `forced`. Return each span's first and last point.

    Each point has its line in `owner`. No span crosses a point that is not `present`.
    """
    joined = (owner[1:] == owner[:-1]) & present[1:] & present[:-1]
    leads_on, is_reached = np.append(joined, False), np.insert(joined, 0, False)
    is_repeat = is_reached & (node == np.roll(node, 1))
    _, numbers = np.unique(node, return_inverse=True)
    is_cut = np.bincount(numbers, ~is_repeat)[numbers] > 1
    cuts = np.flatnonzero(is_cut | ~leads_on | ~is_reached | (False if forced is None else forced))
    first, last = cuts[:-1], cuts[1:]
    keep = leads_on[first] & ~((last == first + 1) & is_repeat[last])
    return first[keep], last[keep]


def cut_at_shared_vertices(draft: Draft) -> None:
    lines = polylines(draft["geometry"])
    owner = lines.owners()
    first, last = spans_between_junctions(owner, spots_of(lines).view(np.int64), np.ones(len(owner), np.bool_))
    has_span = np.isin(np.arange(len(draft.links)), owner[first])
    draft.drop("length_m", "length", "geometry")
    draft.reject(~has_span, "geometry has no length")
    draft.links = draft.links.take(to_arrow((np.cumsum(has_span) - 1)[owner[first]]))
    draft["geometry"] = to_wkb(lines.spans(first, last))


def name_junctions(draft: Draft) -> None:
    """Give the lines' ends node ids of the form `LON_LAT`, one for all the ends that lie together."""
    from scipy.sparse import coo_array, csgraph
    from scipy.spatial import KDTree

    spots, places = np.unique(per_line(draft["geometry"], _end_spots), return_inverse=True)
    lon, lat = (
        (half.astype(np.int64) - 180 * SPOTS_PER_DEGREE) / SPOTS_PER_DEGREE for half in np.divmod(spots, 1 << 32)
    )
    east, north = np.radians(lon), np.radians(lat)
    on_globe = np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
    # A few nearest neighbours join a cluster as well as all pairs would, and bound the work.
    reach = np.radians(draft.source.snap_m / EQUATOR_M_PER_DEGREE)
    near = KDTree(on_globe).query(on_globe, k=6, distance_upper_bound=reach)[1]
    pairs = np.nonzero(near < len(spots))
    graph = coo_array((np.ones(len(pairs[0]), np.bool_), (pairs[0], near[pairs])), (len(spots), len(spots)))
    junction = csgraph.connected_components(graph, directed=False)[1]
    first = np.unique(junction, return_index=True)[1]
    names = text_array([f"{x:.7f}_{y:.7f}" for x, y in zip(lon[first].tolist(), lat[first].tolist(), strict=True)])
    for name, ends in zip(("from_node", "to_node"), junction[places].reshape(-1, 2).T, strict=True):
        draft[name] = pa.chunked_array([names.take(to_arrow(ends))])
    draft.notes.append("junctions from shared end points")
    inner = per_line(draft["geometry"], lambda lines: np.delete(spots_of(lines), np.concatenate(lines.ends())))
    is_loose = np.bincount(junction[places].ravel())[junction] == 1
    draft.note(is_loose & np.isin(spots, inner), 'dead ends touch a line (junctions = "vertices" would join them)')


def orient_by_neighbours(draft: Draft) -> None:
    """Redraw the lines that run from `to_node` to `from_node`, as the other lines at those nodes show."""
    if _each_node_has_one_spot(draft):
        return
    spots = per_line(draft["geometry"], _end_spots) * GOLDEN
    nodes = np.column_stack([text_keys(draft["from_node"]), text_keys(draft["to_node"])])
    _, places, counts = np.unique([nodes ^ spots, nodes ^ spots[:, ::-1]], return_inverse=True, return_counts=True)
    as_drawn, redrawn = counts[places].reshape(2, -1, 2).sum(axis=2)
    redraw(draft, redrawn > as_drawn)
    _require_nodes_in_one_place(draft, np.unique(nodes.ravel(), return_inverse=True)[1])


def _require_nodes_in_one_place(draft: Draft, node: Int64Array) -> None:
    """Columns such as `from` and `to` may hold street names or mileposts, which would join distant lines."""
    points = per_line(draft["geometry"], end_points).reshape(-1, 2)
    centres = np.column_stack([np.bincount(node, values) / np.bincount(node) for values in points.T])
    astray = np.linalg.norm(points - centres[node], axis=1) * EQUATOR_M_PER_DEGREE > WIDEST_JUNCTION_M
    if astray.mean() > 0.5:
        raise InputError(
            f"{draft.source.path}: {astray.mean():.0%} of the lines end far from the others with the same node, so "
            "the columns taken as from_node and to_node hold no node ids. Map the right ones under [input.network], "
            "or list these two in `ignore` to join the lines by their end points."
        )
    draft.note(astray, f"line ends over {WIDEST_JUNCTION_M} m from the others at their node")


def end_points(lines: Lines) -> Float64Array:
    """Return [line, first or last, lon or lat]."""
    return np.column_stack([lines.lon, lines.lat])[np.column_stack(lines.ends())]


def _each_node_has_one_spot(draft: Draft) -> bool:
    """The quick test, in one sort: a node's hash fills the high bits, and that of its spot the low ones."""
    low = np.uint64(16)
    ends = per_line(draft["geometry"], lambda lines: (_end_spots(lines) * GOLDEN >> np.uint64(48)).astype(np.uint16))
    ends = ends.astype(np.uint64)
    for side, name in enumerate(("from_node", "to_node")):
        ends[:, side] |= text_keys(draft[name]) << low
    ordered = ends.ravel()
    ordered.sort()
    changes = np.count_nonzero(ordered[1:] != ordered[:-1])
    ordered >>= low
    return bool(changes == np.count_nonzero(ordered[1:] != ordered[:-1]))


def redraw(draft: Draft, backwards: BoolArray) -> None:
    if backwards.any():
        draft["geometry"] = reverse_where(draft["geometry"], backwards)
        draft.note(backwards, "lines redrawn to start at from_node")

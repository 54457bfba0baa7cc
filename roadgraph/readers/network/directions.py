"""From links to their directed segments."""

import numpy as np
import pyarrow as pa

from roadgraph.arrays import BoolArray, UInt64Array
from roadgraph.config.network import Direction
from roadgraph.keys import GOLDEN, text_keys
from roadgraph.network.columns import distinct_texts, map_to_numbers, to_arrow, to_numpy
from roadgraph.network.geometry import Lines, per_line, reverse_where
from roadgraph.readers.network.draft import Draft
from roadgraph.readers.network.junctions import spots_of

UNKNOWN, CLOSED, FORWARD, BACKWARD, BOTH = -1, 0, 1, 2, 3
CODES: dict[Direction, int] = {"closed": CLOSED, "forward": FORWARD, "backward": BACKWARD, "both": BOTH}
ONEWAY_VALUES = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", "ft", "forward", "wahr", "ja", "vrai", "oui"), FORWARD),
    **dict.fromkeys(("-1", "\u22121", "(1)", "1-", "tf", "reverse", "reversed", "backward"), BACKWARD),
    **dict.fromkeys(("", "no", "n", "false", "f", "0", "b", "both", "falsch", "nein", "faux", "non"), BOTH),
    **dict.fromkeys(("reversible", "alternating"), BOTH),
}
CLOSED_COST = 1_000_000  # osm2po's code; pgRouting's own is any negative cost
SWAPPED = {
    "from_node": "to_node",
    "to_node": "from_node",
    "speed_kph": "reverse_speed_kph",
    "lanes": "reverse_lanes",
}


def settle_directions(draft: Draft) -> None:
    """Fill `open` with the directions in which each link may be driven."""
    if "oneway" in draft:
        directions = _from_oneway(draft)
    elif "directed" in draft:
        directions = map_to_numbers(draft["directed"], lambda text: ONEWAY_VALUES.get(_code(text) or "1", -1), np.int8)
    elif "reverse_cost" in draft:
        costs = (to_numpy(draft[name], np.float64) for name in ("cost", "reverse_cost"))
        forward, backward = ((cost >= 0) & (cost < CLOSED_COST) for cost in costs)
        directions = (forward * FORWARD + backward * BACKWARD).astype(np.int8)
    else:
        directions = np.full(len(draft.links), BOTH if draft.source.two_way else FORWARD, np.int8)
    draft["open"] = directions
    draft.may_list_both = "oneway" in draft or "reverse_cost" not in draft
    draft.reject(directions == UNKNOWN, "oneway has an unknown code (list it under [input.network.oneway_values])")
    draft.leave_out(directions[directions != UNKNOWN] == CLOSED, "closed links left out")


def _from_oneway(draft: Draft) -> np.ndarray:
    texts, places = distinct_texts(draft["oneway"])
    codes, meanings = [_code(text) for text in texts], dict(ONEWAY_VALUES)
    if "b" in codes:  # Geofabrik and HERE: both, from, to
        meanings |= {"f": FORWARD, "t": BACKWARD}
    if "ft" in codes or "tf" in codes:  # ArcGIS: no travel
        meanings["n"] = CLOSED
    meanings |= {_code(text): CODES[direction] for text, direction in draft.source.oneway_values.items()}
    return np.array([meanings.get(code, UNKNOWN) for code in codes], np.int8)[places]


def _code(text: str) -> str:
    return text.strip().lower().replace(",", ".").removesuffix(".00").removesuffix(".0")


def add_directions(draft: Draft) -> None:
    """Make each row one direction. `added` marks the second row of a two-way link."""
    directions = to_numpy(draft["open"], np.int8)
    draft["added"] = np.zeros(len(directions), np.bool_)
    if (directions == BACKWARD).any():
        kept = draft.links.filter(to_arrow(directions != BACKWARD))
        draft.links = pa.concat_tables([kept, _reversed(draft.links, directions == BACKWARD)])
    two_way = to_numpy(draft["open"], np.int8) == BOTH
    if two_way.any() and draft.may_list_both:
        listed = two_way & _has_twin(draft)
        draft.note(listed, "two-way rows whose reverse is listed too")
        two_way &= ~listed
    if two_way.any():
        count = len(draft.links)
        draft.links = pa.concat_tables([draft.links, _reversed(draft.links, two_way)])
        draft["added"] = np.arange(len(draft.links)) >= count


def _reversed(links: pa.Table, rows: BoolArray) -> pa.Table:
    links = links.filter(to_arrow(rows))
    columns = {name: links[name] for name in links.column_names}
    columns |= {name: links[other] for name, other in SWAPPED.items() if other in columns}
    columns["geometry"] = reverse_where(links["geometry"], np.ones(len(links), np.bool_))
    return pa.table(columns).cast(links.schema)


def shape_keys(lines: Lines) -> UInt64Array:
    """Return two numbers a line: a hash of its points in any order, and whether it leaves by the lower of its ends."""
    spots, (first, last) = spots_of(lines), lines.ends()
    mixed = spots * GOLDEN
    mixed = (mixed ^ (mixed >> np.uint64(29))) * GOLDEN
    inward = spots[first] == spots[last]  # a loop's direction shows in its next points
    return np.column_stack([np.add.reduceat(mixed, first), spots[first + inward] < spots[last - inward]])


def _has_twin(draft: Draft) -> BoolArray:
    """Say which rows have another that runs the same line, between the same nodes, the other way."""
    shape, rising = per_line(draft["geometry"], shape_keys).T
    start, end = text_keys(draft["from_node"]), text_keys(draft["to_node"])
    street, rising = shape + start + end, np.where(start == end, rising, start < end)
    length = to_numpy(draft["length_m"], np.float64)
    order = np.lexsort((length, street))
    # Lines drawn from a node table are all straight, so only their lengths tell parallel roads apart.
    is_new = (np.diff(street[order]) != 0) | (length[order][1:] > 1.02 * length[order][:-1])
    group = np.empty(len(order), np.int64)
    group[order] = np.insert(np.cumsum(is_new), 0, 0)
    risers = np.bincount(group, rising)
    return ((risers > 0) & (risers < np.bincount(group)))[group]

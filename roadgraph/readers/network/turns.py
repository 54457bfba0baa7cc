"""From turns between links to turn rules between segments."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roadgraph.arrays import Int64Array, UInt64Array, offsets_of
from roadgraph.keys import GOLDEN, text_keys
from roadgraph.network.columns import to_arrow, to_mask
from roadgraph.readers.network.draft import Draft
from roadgraph.readers.network.naming import without_points
from roadgraph.readers.rejects import rejects_of
from roadgraph.schema import TURN_RULES


def turn_rules(draft: Draft, segments: pa.Table) -> pa.Table:
    """Return the draft's turns and barriers as schema.TURN_RULES."""
    rules = [pa.Table.from_batches([], TURN_RULES)]
    if draft.turns is not None and len(draft.turns):
        rules.append(_between_links(draft, draft.turns, segments))
    if draft.barriers is not None and len(draft.barriers):
        rules.append(_at_barriers(draft, draft.barriers, segments))
    return pa.concat_tables(rules)


def _between_links(draft: Draft, turns: pa.Table, segments: pa.Table) -> pa.Table:
    link, start, end = (_keys(segments[name]) for name in ("link_id", "from_node", "to_node"))
    turn, source = _matches(_keys(turns["from_link"]), link)
    at_node = to_mask(turns["via_node"].is_null())[turn] | (_keys(turns["via_node"])[turn] == end[source])
    turn, source = turn[at_node], source[at_node]
    pair, target = _matches(_keys(turns["to_link"])[turn] * GOLDEN + end[source], link * GOLDEN + start)
    turn, source = turn[pair], source[pair]
    # A ban from a link onto itself means the U-turn, never driving on along it.
    meant = to_mask(turns["only"])[turn] | (link[source] != link[target]) | (start[source] == end[target])
    turn, source, target = turn[meant], source[meant], target[meant]
    # Where a link runs through the node, or is a loop, the rule does not say which of its sides it means.
    readings = np.bincount(turn, minlength=len(turns))
    draft.remarks.append(rejects_of(turns, readings == 0, "turn rule names no turn that a car could make"))
    draft.remarks.append(rejects_of(turns, readings > 1, "turn rule is ambiguous: a link does not end at its node"))
    draft.note(readings == 1, "turn rules applied")
    draft.note(readings != 1, "turn rules not applied")
    clear = readings[turn] == 1
    return _rules(segments, source[clear], target[clear], turns["only"].take(to_arrow(turn[clear])))


def _keys(ids: pa.ChunkedArray) -> UInt64Array:
    return text_keys(without_points(ids))


def _at_barriers(draft: Draft, barriers: pa.Array, segments: pa.Table) -> pa.Table:
    """Ban all but turning back. A barrier on a junction does not say which street it closes, and bans nothing."""
    is_near = pc.or_(*(pc.is_in(segments[name], value_set=barriers) for name in ("from_node", "to_node")))
    near = segments.filter(is_near)
    start, end, nodes = text_keys(near["from_node"]), text_keys(near["to_node"]), text_keys(barriers)
    streets = np.unique(np.column_stack([np.append(start, end), np.append(end, start)]), axis=0)
    junctions, degrees = np.unique(streets[:, 0], return_counts=True)
    arriving = np.flatnonzero(np.isin(end, np.intersect1d(nodes, junctions[degrees == 2])))
    source, target = _matches(end[arriving], start)
    source = arriving[source]
    through = start[source] != end[target]
    draft.note(np.isin(nodes, end[source[through]]), "barriers")
    return _rules(near, source[through], target[through], to_arrow(np.zeros(through.sum(), np.bool_)))


def _matches(wanted: UInt64Array, keys: UInt64Array) -> tuple[Int64Array, Int64Array]:
    """Return every (place in `wanted`, place in `keys`) that hold the same key."""
    order = np.argsort(keys)
    low, high = np.searchsorted(keys[order], wanted), np.searchsorted(keys[order], wanted, "right")
    rows = np.repeat(np.arange(len(wanted)), high - low)
    return rows, order[(low - offsets_of(high - low)[:-1])[rows] + np.arange(len(rows))]


def _rules(segments: pa.Table, source: Int64Array, target: Int64Array, only: pa.Array) -> pa.Table:
    ids = [segments["segment_id"].take(to_arrow(rows)) for rows in (source, target)]
    return pa.Table.from_arrays([*ids, only], schema=TURN_RULES)

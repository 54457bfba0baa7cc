"""Cutting long segments into pieces."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roadgraph.arrays import Int64Array, offsets_of
from roadgraph.errors import InputError
from roadgraph.network.columns import join_texts, to_arrow, to_numpy
from roadgraph.network.geometry import Lines, points_along, polylines, steps_m, to_wkb

MAX_PIECES = 100_000_000


def split_segments(segments: pa.Table, turn_rules: pa.Table, longest_m: float) -> tuple[pa.Table, pa.Table]:
    """Cut each segment that is longer than `longest_m` into equal pieces `ID/1`, `ID/2`, ... that keep its link id.

    The node after a piece has the piece's id. The two directions share no such node, so no U-turn arises there.
    """
    counts = np.ceil(to_numpy(segments["length_m"], np.float64) / longest_m - 1e-9)
    if counts.sum() > MAX_PIECES:
        raise InputError(f"split_m = {longest_m:g} makes {counts.sum():,.0f} pieces. The limit is {MAX_PIECES:,}.")
    is_long = counts > 1
    whole, long = segments.filter(to_arrow(~is_long)), segments.filter(to_arrow(is_long))
    counts = counts[is_long].astype(np.int64)
    owner = np.repeat(np.arange(len(long)), counts)
    number = np.arange(len(owner)) - offsets_of(counts)[owner]
    pieces = long.drop_columns("geometry").take(to_arrow(owner))
    before, after = (join_texts(pieces["segment_id"], "/", to_arrow(number + step)) for step in (0, 1))
    changed = {
        "segment_id": after,
        "from_node": pc.if_else(to_arrow(number == 0), pieces["from_node"], before),
        "to_node": pc.if_else(to_arrow(number + 1 == counts[owner]), pieces["to_node"], after),
        "length_m": pc.divide(pieces["length_m"], to_arrow(counts[owner])),
        "geometry": to_wkb(_cut(polylines(long["geometry"]), owner, number, counts[owner])),
    }
    columns = [changed[name] if name in changed else pieces[name] for name in segments.column_names]
    for name, ends in (("from_segment", number + 1 == counts[owner]), ("to_segment", number == 0)):
        places = pc.index_in(turn_rules[name], long["segment_id"].combine_chunks())
        renamed = pc.coalesce(after.filter(to_arrow(ends)).take(places), turn_rules[name])
        turn_rules = turn_rules.set_column(turn_rules.column_names.index(name), name, renamed)
    return pa.concat_tables([whole, pa.Table.from_arrays(columns, schema=segments.schema)]), turn_rules


def _cut(lines: Lines, owner: Int64Array, number: Int64Array, count: Int64Array) -> Lines:
    """Return piece `number` of `count` of each line `owner`."""
    steps = steps_m(lines)
    starts = points_along(lines, steps, owner, number / count)
    ends = points_along(lines, steps, owner, (number + 1) / count)
    pieces = lines.spans(starts[2] - 1, ends[2])
    for places, (lon, lat, _), inner in zip(
        pieces.ends(), (starts, ends), (number > 0, number + 1 < count), strict=True
    ):
        pieces.lon[places[inner]], pieces.lat[places[inner]] = lon[inner], lat[inner]
    return pieces

"""Trips that are already matched: one row for each segment driven."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from roadgraph.config.sources import Source
from roadgraph.network.columns import to_arrow, to_numpy
from roadgraph.network.model import SegmentLookup
from roadgraph.readers.parts import Part
from roadgraph.readers.rejects import Loaded, reject_rows
from roadgraph.readers.tables import Column, read_batches, read_table
from roadgraph.schema import TIME

COLUMNS = (
    Column("trip_id", "id"),
    Column("position", "integer", aliases=("pos", "seq", "sequence", "order", "step")),
    Column("segment_id", "id"),
    Column("piece", "integer", required=False),
    Column("distance_m", "number", required=False),
    Column("enter_time", "time", required=False, aliases=("entry_time",)),
    Column("travel_time_s", "number", required=False),
    Column("depart_time", "time", required=False, aliases=("departure_time", "departure")),
)
OPTIONAL_TYPES = {"integer": pa.int64(), "number": pa.float64(), "time": TIME}
UNKNOWN_SEGMENT = "the network has no such segment_id"


def read_routes(source: Source, timezone: str) -> Loaded:
    """Read a whole input, with `_file` and `_row`."""
    return _complete(read_table(source, COLUMNS, timezone, origin=True))


def read_route_batches(source: Source, timezone: str, part: Part) -> Iterator[Loaded]:
    """Read a part in batches. The share of rejects is the caller's to check."""
    return map(_complete, read_batches(source, COLUMNS, timezone, part, origin=True))


def number_segments(loaded: Loaded, lookup: SegmentLookup) -> Loaded:
    """Put each row's `segment` number in place of its `segment_id`, and reject the rows that have none."""
    segment = lookup.find(loaded.table["segment_id"])
    table = loaded.table.drop_columns("segment_id").append_column("segment", to_arrow(segment))
    return reject_rows(Loaded(table, loaded.rejects), segment < 0, UNKNOWN_SEGMENT)


def reject_negatives(loaded: Loaded, *names: str) -> Loaded:
    for name in names:
        loaded = reject_rows(loaded, to_numpy(loaded.table[name], np.float64) < 0, f"'{name}' is negative")
    return loaded


def _complete(loaded: Loaded) -> Loaded:
    table = loaded.table
    for column in COLUMNS:
        if column.name not in table.column_names:
            table = table.append_column(column.name, pa.nulls(len(table), OPTIONAL_TYPES[column.kind]))
    table = table.select(sorted(table.column_names))
    return reject_negatives(Loaded(table, loaded.rejects), "distance_m", "travel_time_s")

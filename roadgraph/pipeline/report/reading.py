"""Reads of a stage's tables that stop early and hold little, and that do not import pandas."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from roadgraph.locations import open_file
from roadgraph.network.columns import text_array, to_arrow, to_mask
from roadgraph.pipeline.store.files import StageOutput
from roadgraph.report.content import Place

BATCH_ROWS = 1 << 17
Row = dict[str, Any]
Stages = Mapping[str, StageOutput]


def batches(
    output: StageOutput,
    table: str,
    columns: Sequence[str] | None = None,
    part: int | None = None,
    limit: int | None = None,
    repeating: Sequence[str] = (),
) -> Iterator[pa.RecordBatch]:
    """Yield the first `limit` rows of a table or of one part. The `repeating` columns come as dictionaries."""
    left = output.rows(table) if limit is None else limit
    for number, location in zip(output.parts(table), output.locations(table), strict=True):
        if part not in (None, number) or not left or output.files[f"{table}/{number:05d}"].rows == 0:
            continue
        with open_file(location) as file:
            parquet = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False, read_dictionary=list(repeating))
            for batch in parquet.iter_batches(min(left, BATCH_ROWS), columns=columns):
                yield batch.slice(0, left)
                if not (left := max(left - len(batch), 0)):
                    break


def first_rows(
    output: StageOutput, table: str, limit: int, columns: Sequence[str] | None = None, part: int | None = None
) -> list[Row]:
    return list(chain.from_iterable(batch.to_pylist() for batch in batches(output, table, columns, part, limit)))


def take_rows(stream: Iterator[pa.RecordBatch], rows: NDArray[Any]) -> pa.Table:
    """Keep `rows`, which ascend."""
    kept, start = [], 0
    for batch in stream:
        first, last = np.searchsorted(rows, [start, start + len(batch)])
        kept.append(batch.take(to_arrow(rows[first:last] - start)))
        start += len(batch)
        if last == len(rows):
            break
    return pa.Table.from_batches(kept)


def is_among(column: pa.Array | pa.ChunkedArray, texts: Sequence[str]) -> NDArray[np.bool_]:
    return to_mask(pc.is_in(column, value_set=text_array(texts)))


class Street(NamedTuple):
    row: int
    segment_id: str
    name: str | None

    @property
    def place(self) -> Place:
        return Place(self.name or f"Segment {self.segment_id}", self.row)


def find_streets(network: StageOutput, segment_ids: Sequence[str]) -> dict[str, Street]:
    """Return those of the segments that the network has."""
    found: dict[str, Street] = {}
    start = 0
    for batch in batches(network, "segments", ["segment_id", "name"], repeating=["name"]) if segment_ids else ():
        rows = np.flatnonzero(is_among(batch["segment_id"], segment_ids))
        ids, names = (column.cast(pa.string()).to_pylist() for column in batch.take(to_arrow(rows)).columns)
        found |= dict(zip(ids, map(Street, (start + rows).tolist(), ids, names), strict=True))
        start += len(batch)
    return found

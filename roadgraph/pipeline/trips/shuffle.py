"""Rows that one round of tasks writes and the next reads by ranges of a key. They never pass through the JVM."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from roadgraph.keys import text_keys
from roadgraph.locations import open_file
from roadgraph.network.columns import to_arrow, to_numpy
from roadgraph.pipeline.store.files import Writer

KEYS = 1 << 16
KEY = "_key"
SHARD_ROWS = 1 << 20
GROUP_ROWS = 1 << 14
SMALLEST_BUCKET, LARGEST_BUCKET = 300_000, 1_500_000


def keys_of(ids: pa.Array | pa.ChunkedArray) -> NDArray[np.uint16]:
    return (text_keys(ids) >> np.uint64(48)).astype(np.uint16)


def bucket_count(rows: int) -> int:
    """A power of two, so that it seldom changes as the input grows. The number of cores plays no part."""
    size = min(max(rows // 32, SMALLEST_BUCKET), LARGEST_BUCKET)
    return min(1 << (rows // size).bit_length(), KEYS)


def key_range(bucket: int, buckets: int) -> range:
    return range(bucket * KEYS // buckets, (bucket + 1) * KEYS // buckets)


def gather(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Join small batches, and split large ones, into tables of a shard's size."""
    held: list[pa.Table] = []
    rows = 0
    for batch in batches:
        for start in range(0, len(batch), SHARD_ROWS):
            held.append(batch.slice(start, SHARD_ROWS))
            rows += len(held[-1])
            if rows >= SHARD_ROWS:
                yield pa.concat_tables(held)
                held, rows = [], 0
    if held:
        yield pa.concat_tables(held)


def write_shard(out: Writer, name: str, part: int, rows: pa.Table, keys: NDArray[np.uint16]) -> None:
    order = np.argsort(keys, kind="stable")
    rows = rows.take(to_arrow(order)).append_column(KEY, to_arrow(keys[order]))
    repetitive = [field.name for field in rows.schema if not pa.types.is_primitive(field.type)]
    groups = (rows.slice(start, GROUP_ROWS) for start in range(0, len(rows), GROUP_ROWS))
    out.table_batches(name, rows.schema, groups, part, use_dictionary=repetitive, write_statistics=[KEY])


def read_range(shards: Sequence[str], keys: range) -> pa.Table:
    """Return the rows of all `shards` whose key is in `keys`."""
    parts = []
    for location in shards:
        with open_file(location) as file:
            parquet = pq.ParquetFile(file)
            layout = parquet.metadata
            spans = (
                layout.row_group(at).column(layout.num_columns - 1).statistics for at in range(layout.num_row_groups)
            )
            groups = [at for at, span in enumerate(spans) if span.max >= keys.start and span.min < keys.stop]
            rows = parquet.read_row_groups(groups, use_threads=False)
        start, stop = np.searchsorted(to_numpy(rows[KEY], np.int32), [keys.start, keys.stop])
        parts.append(rows.slice(start, stop - start).drop_columns(KEY))
    return pa.concat_tables(parts)

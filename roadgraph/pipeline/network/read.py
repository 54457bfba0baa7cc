"""The `network` stage: the user's file to the `segments` table and the network's arrays."""

from collections.abc import Iterator

import pyarrow as pa

from roadgraph.arrays import Int64Array
from roadgraph.network.build import arrange_network
from roadgraph.network.columns import to_arrow
from roadgraph.network.description import count_junctions, headline, total_km
from roadgraph.network.geoparquet import with_geo_metadata
from roadgraph.pipeline.context import Context
from roadgraph.readers.network import read_network
from roadgraph.schema import SEGMENTS

ROW_GROUP = 1 << 17
FEW_VALUES = ["speed_kph", "road_class", "lanes", "name"]


def run(context: Context) -> None:
    _read_and_write(context)
    pa.default_memory_pool().release_unused()  # the driver lives on through the other stages


def _read_and_write(context: Context) -> None:
    assert context.config.input.network
    segments, rules, rejects, notes = read_network(context.config.input.network)
    order, network = arrange_network(segments, rules)
    context.out.arrays("network", vars(network))
    context.out.table("rejects", rejects)
    context.facts.update(
        segments=len(network),
        junctions=count_junctions(network),
        turns=len(network.turn_targets),
        length_km=total_km(network),
        rejects=len(rejects),
        summary="; ".join([headline(network), *notes, *[f"{len(rejects):,} rows in rejects"] * bool(len(rejects))]),
    )
    columns = segments.columns
    del segments, network
    batches = _in_order(columns, order)
    context.out.table_batches(
        "segments", with_geo_metadata(SEGMENTS), batches, use_dictionary=FEW_VALUES, write_statistics=False
    )


def _in_order(columns: list[pa.ChunkedArray], order: Int64Array) -> Iterator[pa.Table]:
    """Yield the rows in `order` with no second copy of the table: `columns` is joined in place, one at a time."""
    for place, column in enumerate(columns):
        if column.num_chunks > 1:  # taking from chunks would join them anew for each batch
            wide = pa.large_binary() if column.nbytes >= 2**31 else column.type
            columns[place] = column.cast(wide).combine_chunks()
    for start in range(0, len(order), ROW_GROUP):
        rows = to_arrow(order[start : start + ROW_GROUP])
        yield pa.table([column.take(rows) for column in columns], SEGMENTS.names).cast(SEGMENTS)

"""How `traffic_state` is laid out: a row group for each slot and block of segments, so one slot is quick to read."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from roadgraph.arrays import Float64Array
from roadgraph.pipeline.context import Context
from roadgraph.pipeline.store.files import Writer

STATE = pa.schema(
    [
        ("segment_id", pa.string()),
        ("slot", pa.string()),
        ("flow_vph", pa.float64()),
        ("speed_kph", pa.float64()),
        ("observations", pa.int32()),
        ("estimated", pa.bool_()),
    ]
)
BLOCK_SEGMENTS = 1 << 16
Place = tuple[int, int, int, int]  # slot, part, row group, block


def write_slots(out: Writer, part: int, block: int, slots: Sequence[int], tables: Iterable[pa.Table]) -> list[Place]:
    """Write one table for each slot, with the rows of the array `segments-BLOCK`."""
    out.table_batches(
        "traffic_state", STATE, tables, part, use_dictionary=["slot", "observations"], write_statistics=["slot"]
    )
    return [(slot, part, group, block) for group, slot in enumerate(slots)]


def describe_state(context: Context, places: Iterable[Place], names: list[str], vehicle_km: Float64Array) -> None:
    context.out.arrays("layout", {"layout": np.array(list(places), np.int64)})
    context.facts.update(slots=names, slot_flow=np.round(vehicle_km, 3).tolist(), peak_slot=names[vehicle_km.argmax()])
    context.facts["segments"] = context.upstream["network"].facts["segments"]

"""The traffic state as the user's file gives it. Nothing is estimated: a segment with no row stays unknown."""

from itertools import pairwise

import numpy as np
import pyarrow as pa

from roadgraph.network.columns import distinct_texts, to_arrow, to_mask, to_numpy
from roadgraph.network.model import SegmentLookup
from roadgraph.pipeline.context import Context
from roadgraph.pipeline.network.stored import load_segment_ids
from roadgraph.pipeline.trips.state_files import BLOCK_SEGMENTS, STATE, Place, describe_state, write_slots
from roadgraph.readers.rejects import count_reasons, require_few_rejects
from roadgraph.readers.routes import number_segments
from roadgraph.readers.state import read_state, sort_state


def write_state(context: Context) -> None:
    source, network = context.config.input.state, context.upstream["network"]
    assert source
    keys, length_m = network.arrays("network", ["key", "length_m"]).values()
    rows, rejects = sort_state(number_segments(read_state(source, context.config.timezone), SegmentLookup(keys)))
    require_few_rejects(source, len(rows), count_reasons(rejects), rejects)
    context.out.table("rejects", rejects)

    segment, (names, slot) = to_numpy(rows["segment"], np.int32), distinct_texts(rows["slot"])
    rows = rows.append_column("segment_id", load_segment_ids(network).take(rows["segment"]))
    rows = rows.drop_columns("estimated").append_column("estimated", to_arrow(to_mask(rows["estimated"])))
    table: pa.Table = rows.select(STATE.names).cast(STATE)
    edges = np.flatnonzero(
        np.diff(slot, prepend=-1, append=-1) | np.diff(segment // BLOCK_SEGMENTS, prepend=0, append=0)
    )
    places: list[Place] = []
    for block, (start, end) in enumerate(pairwise(edges)):
        context.out.arrays(f"segments-{block}", {"segment": segment[start:end]})
        places += write_slots(context.out, block, block, [slot[start]], [table[start:end]])
    vehicle_km = np.bincount(slot, to_numpy(rows["flow_vph"], np.float64) * length_m[segment] / 1000).astype(np.float64)
    describe_state(context, places, names, vehicle_km)
    known = len(np.unique(segment))
    rejected = f", {len(rejects):,} rows rejected" if len(rejects) else ""
    summary = f"as given, for {known:,} of {len(keys):,} segments in {len(names):,} slots{rejected}"
    context.facts.update(flow_scale=1.0, volume=len(rows), summary=summary)

"""Place cases on the street network."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roadgraph.cases.measures import ROAD_COLUMN, numbers, with_nulls
from roadgraph.config.cases import CasesSettings
from roadgraph.network.columns import to_arrow, to_numpy
from roadgraph.pipeline.store.files import StageOutput


def put_on_roads(table: pa.Table, stages: Mapping[str, StageOutput], settings: CasesSettings) -> pa.Table:
    """Complete each case's `segment_id` from its `lon` and `lat`, or the reverse, and add its segment's vector."""
    from roadgraph.pipeline.embedding.stored import load_vectors
    from roadgraph.pipeline.network.stored import load_segment_ids

    usable = {name for name in table.column_names if settings.kinds.get(name) != "ignore"}
    if not ("segment_id" in usable or {"lon", "lat"} <= usable):
        return table
    segment_ids = load_segment_ids(stages["network"])
    named = table["segment_id"] if "segment_id" in usable else pa.nulls(len(table), pa.string())
    segment = to_numpy(pc.index_in(named, segment_ids), np.int64, -1)
    lon, lat = (numbers(table[name]) if name in usable else np.full(len(table), np.nan) for name in ("lon", "lat"))
    placed = ~np.isnan(lon + lat)
    if (loose := placed & (segment < 0)).any():
        from roadgraph.pipeline.trips.stored import snap

        segment[loose] = snap(stages["index"], lon[loose], lat[loose], settings.snap_radius_m)[0]
    if (unplaced := ~placed & (segment >= 0)).any():
        middles = stages["network"].arrays("network", ["lon", "lat"])
        lon[unplaced], lat[unplaced] = middles["lon"][segment[unplaced]], middles["lat"][segment[unplaced]]
    vectors, rows = load_vectors(stages["embed"]), with_nulls(segment, segment < 0)
    found = {
        "segment_id": pc.coalesce(named, segment_ids.take(rows)),
        "lon": with_nulls(lon, np.isnan(lon)),
        "lat": with_nulls(lat, np.isnan(lat)),
        ROAD_COLUMN: pa.FixedSizeListArray.from_arrays(to_arrow(vectors.ravel()), vectors.shape[1]).take(rows),
    }
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | found)

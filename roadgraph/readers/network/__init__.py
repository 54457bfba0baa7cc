"""Street networks."""

import numpy as np
import pyarrow as pa
import shapely
from pyproj import Geod

from roadgraph.config.network import NetworkSource
from roadgraph.readers.tables import Column, read_table
from roadgraph.schema import SEGMENTS


def read_network(source: NetworkSource) -> pa.Table:
    columns = [Column("from_node", "id"), Column("to_node", "id"), Column("geometry", "raw")]
    columns += [Column("link_id", "id"), Column("speed_kph", "number"), Column("road_class", "text", required=False)]
    links = read_table(source, columns, "UTC").table
    lines = shapely.from_wkb(links["geometry"].to_numpy())
    points, rows = shapely.get_coordinates(lines, return_index=True)
    steps = Geod(ellps="WGS84").line_lengths(*points.T) * (rows[1:] == rows[:-1])
    values = dict(zip(links.column_names, links.columns, strict=True))
    values |= {"segment_id": links["link_id"], "length_m": np.bincount(rows[1:], steps)}
    return pa.table({field.name: values.get(field.name, pa.nulls(len(links))) for field in SEGMENTS}).cast(SEGMENTS)

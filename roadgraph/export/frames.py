"""Result tables as GeoPandas frames and networkx graphs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pyarrow as pa

from roadgraph.errors import RoadgraphError
from roadgraph.export.geometry import look_up

if TYPE_CHECKING:
    import geopandas
    import networkx


def geo_frame(table: pa.Table) -> geopandas.GeoDataFrame:
    import geopandas

    geometry = geopandas.GeoSeries.from_wkb(table["geometry"].to_numpy(), crs="EPSG:4326")
    return geopandas.GeoDataFrame(table.drop_columns("geometry").to_pandas(), geometry=geometry)


def street_graph(table: pa.Table, segments: pa.Table) -> networkx.MultiDiGraph:
    """Return the table's segments as edges between junctions, keyed by `segment_id`, laid out as OSMnx does."""
    import networkx
    import shapely

    if len(table["segment_id"].unique()) < len(table):
        raise RoadgraphError("This table has several rows for a segment. Filter it to one, and pass that table.")
    further = look_up(table, segments, [name for name in segments.column_names if name not in table.column_names])
    edges = pa.table([*table.columns, *further.columns], [*table.column_names, *further.column_names])
    lines = shapely.from_wkb(edges["geometry"].to_numpy())
    graph = networkx.MultiDiGraph(crs="EPSG:4326")
    for end, place in (("from_node", 0), ("to_node", -1)):
        points = shapely.get_coordinates(shapely.get_point(lines, place)).tolist()
        graph.add_nodes_from(
            (node, {"x": x, "y": y}) for node, (x, y) in zip(edges[end].to_pylist(), points, strict=True)
        )
    for row, line in zip(edges.drop_columns("geometry").to_pylist(), lines, strict=True):
        graph.add_edges_from([(row.pop("from_node"), row.pop("to_node"), row["segment_id"], row | {"geometry": line})])
    return graph


def edge_graph(table: pa.Table) -> networkx.MultiDiGraph:
    """Return one edge for each row of a table that has `source` and `target`."""
    import networkx

    graph = networkx.MultiDiGraph()
    graph.add_edges_from((row.pop("source"), row.pop("target"), row) for row in table.to_pylist())
    return graph

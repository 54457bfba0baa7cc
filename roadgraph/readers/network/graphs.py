"""networkx graphs and GraphML files, as edge tables."""

from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx
import pyarrow as pa

from roadgraph.errors import InputError
from roadgraph.network.columns import text_array
from roadgraph.network.geoparquet import with_geo_metadata
from roadgraph.readers.formats.packing import local_copy

COORDINATES = (("x", "y"), ("lon", "lat"), ("longitude", "latitude"), ("lng", "lat"))


def read_graphml(location: str) -> tuple[pa.Table, str | None]:
    """Return the edges and their CRS."""
    with local_copy(location) as path:
        try:
            graph = nx.read_graphml(path, force_multigraph=True)
        except (ParseError, nx.NetworkXError, KeyError, ValueError) as error:
            raise InputError(f"{location}: not a whole, valid GraphML file: {error}.") from None
    return _edges(graph, location), graph.graph.get("crs")


def graph_table(graph: nx.Graph) -> pa.Table:
    """Return the edges as a table that reads back, from Parquet, as the graph's GraphML file would."""
    import pyproj
    import shapely

    table = _edges(graph, "the graph")
    lines = shapely.to_wkb(shapely.from_wkt(table["geometry"].to_numpy(), on_invalid="ignore"))
    table = table.drop_columns("geometry").append_column("geometry", pa.array(lines, pa.binary()))
    crs = pyproj.CRS(graph.graph["crs"]).to_json_dict() if graph.graph.get("crs") else None
    return table.replace_schema_metadata(with_geo_metadata(table.schema, crs).metadata)


def _edges(graph: nx.Graph, name: str) -> pa.Table:
    """Every attribute becomes text. An edge with no geometry is straight."""
    points = {str(node): _point(data) for node, data in graph.nodes(data=True)}
    rows = []
    for start, end, data in graph.edges(data=True):
        row = {str(key): str(value) for key, value in data.items() if value is not None}
        # An undirected OSMnx graph keeps each street's direction in `from` and `to`.
        ends = (row.pop("from", str(start)), row.pop("to", str(end)))
        if {*ends} != {str(start), str(end)}:
            ends = (str(start), str(end))
        row["from_node"], row["to_node"] = ends
        if "geometry" not in row and all(points[node] for node in ends):
            row["geometry"] = f"LINESTRING ({points[ends[0]]}, {points[ends[1]]})"
        if graph.is_directed():
            row.pop("oneway", None)
        else:
            row.setdefault("oneway", "no")
        rows.append(row)
    if not any("geometry" in row for row in rows):
        problem = "no coordinates. Give its nodes x and y, or its edges a geometry" if rows else "no edges"
        raise InputError(f"{name} has {problem}.")
    names = sorted({key for row in rows for key in row})
    return pa.table({key: text_array([row.get(key) for row in rows]) for key in names})


def _point(data: Mapping[str, Any]) -> str | None:
    for x, y in COORDINATES:
        if x in data and y in data:
            return f"{data[x]} {data[y]}"
    return "{} {}".format(*data["pos"]) if isinstance(data.get("pos"), tuple | list) else None

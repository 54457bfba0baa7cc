"""Tables whose positions are geometries: GIS layers, GeoParquet, and WKT in a column."""

import json
from dataclasses import replace

import numpy as np
import pyarrow as pa
import shapely

from roadgraph.errors import InputError
from roadgraph.readers.formats.packing import local_copy
from roadgraph.readers.formats.sheets import Sheet, typed_sheet
from roadgraph.readers.notes import note
from roadgraph.readers.values.cells import is_text


def read_layer(location: str, layer: str | None, member: str | None = None) -> Sheet:
    """Read a Shapefile, GeoPackage or GeoJSON file, or a zip's `member`, as GeoParquet would hold it."""
    import pyogrio

    try:
        with local_copy(location) as path:
            about, table = pyogrio.read_arrow(f"/vsizip/{path}/{member}" if member else path, layer=layer)
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise InputError(f"{location}: not a layer that can be read: {error}") from None
    stored = about["geometry_name"] or "wkb_geometry"
    table = table.rename_columns(["geometry" if name == stored else name for name in table.column_names])
    geo = {"columns": {"geometry": {"crs": about["crs"]}}}
    return typed_sheet(location, table.replace_schema_metadata({"geo": json.dumps(geo)}))


def with_coordinates(sheet: Sheet, name: str) -> Sheet:
    """Replace the geometry column `name` by the `lon` and `lat` of each geometry's centre."""
    cells = sheet.cells[name]
    if isinstance(cells.type, pa.BaseExtensionType):
        cells = cells.cast(cells.type.storage_type)
    stored = np.array(cells.to_pylist(), object)
    centres = shapely.centroid((shapely.from_wkt if is_text(cells) else shapely.from_wkb)(stored, on_invalid="ignore"))
    centres[shapely.is_empty(centres)] = None
    lon, lat = shapely.get_x(centres), shapely.get_y(centres)
    geo = json.loads((sheet.cells.schema.metadata or {}).get(b"geo", "{}"))
    if crs := geo.get("columns", {}).get(name, {}).get("crs"):
        from pyproj import CRS, Transformer

        note(f"positions are in {CRS.from_user_input(crs).name}")
        lon, lat = Transformer.from_crs(CRS.from_user_input(crs), "OGC:CRS84", always_xy=True).transform(lon, lat)
    table = sheet.cells.drop_columns(name).append_column("lon", [lon]).append_column("lat", [lat])
    return replace(sheet, names=[*(other for other in sheet.names if other != name), "lon", "lat"], cells=table)

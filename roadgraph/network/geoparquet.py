"""The GeoParquet metadata that tells GIS tools which column is the geometry, and in what coordinates."""

import json
from typing import Any

import pyarrow as pa


def with_geo_metadata(schema: pa.Schema, crs: dict[str, Any] | None = None) -> pa.Schema:
    """Mark `geometry` as WKB lines, in lon/lat or in the PROJJSON `crs`."""
    column = {"encoding": "WKB", "geometry_types": ["LineString"], **({"crs": crs} if crs else {})}
    geo = {"version": "1.0.0", "primary_column": "geometry", "columns": {"geometry": column}}
    return schema.with_metadata({"geo": json.dumps(geo)})


def geometry_column(schema: pa.Schema) -> tuple[str | None, str | None]:
    """Return the name and the CRS of the main geometry column, as far as they are stated. Lon/lat is None too."""
    geo = json.loads((schema.metadata or {}).get(b"geo", "{}"))
    name = geo.get("primary_column")
    crs = geo.get("columns", {}).get(name or "geometry", {}).get("crs")
    if isinstance(crs, dict):
        crs = None if crs.get("id", {}).get("code") in ("CRS84", 4326) else json.dumps(crs)
    return name, crs

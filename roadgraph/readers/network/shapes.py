"""Geometry in any ordinary form, as plain WKB lines."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from roadgraph.arrays import offsets_of
from roadgraph.errors import InputError
from roadgraph.network.columns import Column, to_arrow, to_mask, to_numpy
from roadgraph.network.geometry import Lines, per_line, to_wkb
from roadgraph.readers.network.draft import Draft


def settle_lines(draft: Draft) -> str | None:
    """Leave a plain line, or null, in each row of `geometry`. Return the CRS that the cells name, if any."""
    column = draft["geometry"]
    if isinstance(column.type, pa.BaseExtensionType):
        column = column.cast(column.type.storage_type)
    if pa.types.is_binary_view(column.type):
        column = column.cast(pa.large_binary())
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        column = _from_geoarrow(column.combine_chunks(), draft.source.path)
    if pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        counts = per_line(column, lambda lines: np.diff(lines.offsets))
        if np.count_nonzero(counts < 2) == column.null_count:
            draft["geometry"] = column
            return None
    return _settle_with_shapely(draft, column)


def _settle_with_shapely(draft: Draft, column: Column) -> str | None:
    import shapely

    shapes, crs, given = parse_shapes(column, draft.source.path)
    shapes = shapely.force_2d(shapes)
    in_parts = shapely.get_type_id(shapes) == shapely.GeometryType.MULTILINESTRING
    merged = shapely.line_merge(shapes[in_parts], directed=True)
    # Merging would drop a part of no length, and restart a ring elsewhere.
    single = shapely.get_num_geometries(shapes[in_parts]) == 1
    shapes[in_parts] = np.where(single, shapely.get_geometry(shapes[in_parts], 0), merged)
    in_parts = shapely.get_type_id(shapes) == shapely.GeometryType.MULTILINESTRING
    if in_parts.any() and "from_node" not in draft:
        rows = np.repeat(np.arange(len(shapes)), np.where(in_parts, shapely.get_num_geometries(shapes), 1))
        parts = shapely.get_parts(shapes[in_parts])
        shapes, given, draft.links = shapes[rows], given[rows], draft.links.take(to_arrow(rows))
        shapes[in_parts[rows]] = parts
        draft.drop("length_m", "length")
    is_line = (shapely.get_type_id(shapes) == shapely.GeometryType.LINESTRING) & ~shapely.is_empty(shapes)
    draft["geometry"] = pa.array(shapely.to_wkb(np.where(is_line, shapes, None), byte_order=1), pa.binary())
    unreadable = given & shapely.is_missing(shapes)
    other = ~is_line & ~shapely.is_missing(shapes) & ~shapely.is_empty(shapes)
    draft.reject(unreadable, "geometry is not valid WKT, WKB or GeoJSON")
    draft.reject(other[~unreadable], "geometry is not one unbroken line")
    return crs


def parse_shapes(column: Column, path: str) -> tuple[NDArray[Any], str | None, NDArray[np.bool_]]:
    """Return shapely objects (None where unreadable), the CRS that they name, and which cells hold anything."""
    import shapely

    is_binary = pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type)
    cells = column if is_binary else pc.utf8_trim_whitespace(column.cast(pa.string()))
    shapes, srids = np.full(len(cells), None), set()
    try:
        with np.errstate(invalid="ignore"):
            if is_binary:
                shapes = shapely.from_wkb(np.asarray(cells), on_invalid="ignore")
            else:
                prefixes = pc.struct_field(pc.extract_regex(cells, r"^SRID=(?P<srid>\d+);"), 0)
                srids = set(map(int, pc.unique(prefixes).drop_null().to_pylist()))
                texts = np.asarray(pc.replace_substring_regex(cells, r"^SRID=\d+;", "") if srids else cells)
                for start, parse in (
                    ("[A-Za-z]", shapely.from_wkt),
                    ("0", shapely.from_wkb),
                    ("{", shapely.from_geojson),
                ):
                    rows = to_mask(pc.match_substring_regex(cells, f"^{start}"))
                    shapes[rows] = parse(texts[rows], on_invalid="ignore")
    except NotImplementedError:
        raise InputError(f"{path}: holds curves. Save it with straight line strings.") from None
    srids |= set(np.unique(shapely.get_srid(shapes)).tolist()) - {0, -1}
    if len(srids) > 1:
        raise InputError(f"{path}: the geometries name several coordinate systems: {sorted(srids)}. Use one.")
    return shapes, f"EPSG:{srids.pop()}" if srids else None, to_numpy(pc.binary_length(cells), np.int64) > 0


def _from_geoarrow(lists: pa.Array, path: str) -> Column:
    """Read lists of (x, y) structs or pairs."""
    points = lists.flatten()
    if pa.types.is_struct(points.type):
        x, y = points.flatten()[:2]
    elif pa.types.is_nested(points.type) and pa.types.is_floating(points.type.value_type):
        x, y = pc.list_element(points, 0), pc.list_element(points, 1)
    else:
        raise InputError(f"{path}: the geometry is of type {lists.type}. Save it as WKB or WKT lines.")
    offsets = offsets_of(to_numpy(pc.list_value_length(lists), np.int64))
    return to_wkb(Lines(offsets, to_numpy(x, np.float64, np.nan), to_numpy(y, np.float64, np.nan)))

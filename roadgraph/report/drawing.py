"""Which segments the map draws, and the compact form in which the page carries them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MAIN_ROADS = ("tertiary", "secondary", "primary", "trunk", "motorway")
BACKDROP_SIDE = 640


def class_rank(road_class: str) -> int:
    return next((rank for rank, name in enumerate(MAIN_ROADS, 1) if road_class.lower().startswith(name)), 0)


def offsets_from(origin: tuple[float, float], lon: NDArray[Any], lat: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """Return degrees east and north of `origin`. East runs on across the 180th meridian."""
    east = lon - origin[0]
    east -= 360 * np.rint(east / 360)
    return east.astype(np.float32), (lat - origin[1]).astype(np.float32)


def choose_segments(
    wanted: NDArray[Any], road_rank: NDArray[Any], speed_kph: NDArray[Any], remoteness: NDArray[Any], limit: int
) -> NDArray[np.int64]:
    """Return up to `limit` rows, ascending: the first of `wanted`, then by class, by speed and from the middle out."""
    priority = 1e3 * road_rank + np.clip(np.rint(speed_kph), 0, 999) - remoteness / (2 * remoteness.max() + 1e-9)
    np.maximum.at(priority, wanted, 1e4 + np.arange(len(wanted), 0, -1))
    return np.sort(np.argpartition(-priority, min(limit, len(priority)) - 1)[:limit])


def backdrop(
    east: NDArray[Any], north: NDArray[Any], partition: NDArray[Any] | None, latitude: float
) -> dict[str, Any]:
    """Return a coarse picture of every segment, for a network that is too large to draw.

    A cell holds 0 where it has no segment, and otherwise 1 + a partition's number modulo 255. Rows run southwards,
    evenly spaced in the map's Mercator projection.
    """
    up = np.arcsinh(np.tan(np.radians(np.clip(north + np.float32(latitude), -85, 85))))
    across = np.radians(east)
    left, top = float(across.min()), float(up.max())
    # With several segments a cell, built-up land comes out solid.
    cells_across = min(BACKDROP_SIDE, int(np.sqrt(len(east) / 4)) + 1)
    cell = max(float(across.max()) - left, top - float(up.min()), 1e-9) / cells_across
    column, row = ((across - left) / cell).astype(np.int32), ((top - up) / cell).astype(np.int32)
    cells = np.zeros((row.max() + 1, column.max() + 1), np.uint8)
    cells[row, column] = 1 if partition is None else 1 + partition % 255
    height, width = cells.shape
    south_edge, north_edge = np.degrees(np.arctan(np.sinh([top - height * cell, top]))) - latitude
    west_edge, east_edge = np.degrees([left, left + width * cell])
    return {"cells": cells, "width": width, "corners": [[west_edge, south_edge], [east_edge, north_edge]]}


def as_bytes(vectors: NDArray[Any]) -> NDArray[np.int8]:
    """Scale each vector into signed bytes, which keeps cosines to about a hundredth."""
    largest = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-30)
    return np.rint(vectors / largest * 127).astype(np.int8)

"""Segments as runs of straight edges on the plane."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from roadgraph.arrays import Float32Array, Int64Array

# From (x, y) to (x + dx, y + dy), starting `offset` metres along its segment.
EDGE = np.dtype([(name, np.float32) for name in ("x", "y", "dx", "dy", "offset")] + [("segment", np.int32)])


class Shapes(NamedTuple):
    """Segment `s` has `edges[offsets[s]:offsets[s + 1]]`: at least one, and none without length unless it must."""

    offsets: Int64Array
    edges: NDArray[Any]
    length: Float32Array


def shapes_of(point_offsets: Int64Array, x: Float32Array, y: Float32Array) -> Shapes:
    """Segment `s` runs through the points `point_offsets[s]:point_offsets[s + 1]`."""
    firsts, lasts = point_offsets[:-1], point_offsets[1:] - 1
    dx, dy = np.diff(x, append=x[-1:]), np.diff(y, append=y[-1:])
    dx[lasts] = dy[lasts] = 0
    step = np.hypot(dx, dy)
    # Whole millimetres add up exactly, so no segment's offsets depend on the segments before it.
    millimetres = np.rint(step * 1000).astype(np.int64)
    before = np.cumsum(millimetres) - millimetres
    length = ((before[lasts] - before[firsts]) / 1000).astype(np.float32)
    used = millimetres > 0
    used[firsts[length == 0]] = True
    points = np.flatnonzero(used)
    offsets = np.searchsorted(points, point_offsets)
    edges = np.empty(len(points), EDGE)
    edges["segment"] = np.repeat(np.arange(len(firsts), dtype=np.int32), np.diff(offsets))
    edges["x"], edges["y"], edges["dx"], edges["dy"] = x[points], y[points], dx[points], dy[points]
    edges["offset"] = (before[points] - before[firsts][edges["segment"]]) / 1000
    return Shapes(offsets, edges, length)

"""The order of segments: along a Hilbert curve over the whole globe, so that a new street moves no other."""

import numpy as np

from roadgraph.arrays import Float64Array, Int64Array, kernel

GRID_BITS = 24  # cells of 2.4 m by 1.2 m at the equator


def curve_order(lon: Float64Array, lat: Float64Array, by_key: Int64Array) -> Int64Array:
    """Return the points' order along the curve. Those in one cell keep the order that they have in `by_key`."""
    places = _hilbert_places(lon, lat)[by_key]
    order = np.argsort(places)
    # Two vectorised sorts are several times as fast as one stable sort.
    places = places[order]
    order[1:] |= np.cumsum(places[1:] != places[:-1]) << 32
    order.sort()
    return by_key[order & 0xFFFF_FFFF]


@kernel
def _hilbert_places(lon: Float64Array, lat: Float64Array) -> Int64Array:
    places = np.empty(len(lon), np.int64)
    top = (1 << GRID_BITS) - 1
    for point in range(len(lon)):
        x, y, place = int((lon[point] + 180) / 360 * top), int((lat[point] + 90) / 180 * top), 0
        for bit in range(GRID_BITS - 1, -1, -1):
            east, north = (x >> bit) & 1, (y >> bit) & 1
            place = (place << 2) | ((3 * east) ^ north)
            # The southern quadrants are mirrored. Masks spare the branches, which cannot be predicted.
            mirror, swap = -east & (north - 1), (x ^ y) & (north - 1)
            x, y = x ^ swap ^ mirror, y ^ swap ^ mirror
        places[point] = place
    return places

"""A flat map of a city, in metres."""

from typing import NamedTuple

import numpy as np

from roadgraph.arrays import Float32Array, Float64Array

EARTH_RADIUS_M = 6_371_008.8


class Plane(NamedTuple):
    """Mercator's projection, true to scale at its centre. It keeps angles, so the nearest street stays nearest."""

    lon: float
    lat: float

    @classmethod
    def around(cls, lon: Float64Array, lat: Float64Array) -> "Plane":
        """Centre on whole tenths of a degree, so that a small change of the network moves no coordinate."""
        middle = lon[0] + np.median(_wrap(lon - lon[0]))
        return cls(round(float(middle), 1), round(float(np.median(lat)), 1))

    def project(self, lon: Float64Array, lat: Float64Array) -> tuple[Float32Array, Float32Array]:
        scale = EARTH_RADIUS_M * np.cos(np.radians(self.lat))
        north = np.arcsinh(np.tan(np.radians(lat))) - np.arcsinh(np.tan(np.radians(self.lat)))
        return (scale * np.radians(_wrap(lon - self.lon))).astype(np.float32), (scale * north).astype(np.float32)


def _wrap(degrees: Float64Array) -> Float64Array:
    return degrees - 360 * np.rint(degrees / 360)

"""Drives over small networks. Places are in blocks of 100 m, as in `tests.support`."""

import numpy as np
import pyarrow as pa

from tests.support import DEGREES_PER_100_M

START = 1_700_000_000.0  # Tuesday 2023-11-14 22:13:20 UTC


def drive(corners, every_s=1.0, speed=10.0, noise_m=0.0, seed=0):
    """Return lon, lat and time along `corners`. A corner's third number is a wait there, in seconds."""
    places, times = [corners[0][:2]], [0.0]
    for corner in corners:
        times += [times[-1] + 100 * np.hypot(*np.subtract(corner[:2], places[-1])) / speed]
        times += [times[-1] + sum(corner[2:])]
        places += [corner[:2]] * 2
    time = np.union1d(np.arange(0, times[-1], every_s), [times[-1]])
    noise = np.random.default_rng(seed).normal(0, noise_m / 100, (2, len(time)))
    x, y = np.array([np.interp(time, times, axis) for axis in np.transpose(places)]) + noise
    return x * DEGREES_PER_100_M + 10, y * DEGREES_PER_100_M, time + START


def fixes_table(name, lon, lat, time, key="trip_id"):
    stamps = pa.array(np.rint(time * 1e6).astype(np.int64), pa.timestamp("us", "UTC"))
    return pa.table({key: [name] * len(time), "time": stamps, "lon": lon, "lat": lat})

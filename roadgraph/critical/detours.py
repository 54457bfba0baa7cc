"""Send observed trips round a closure."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from roadgraph.arrays import BoolArray, Float32Array, Float64Array, Int32Array, Int64Array, offsets_of
from roadgraph.critical.tralink import link_lengths, slowdown
from roadgraph.network.columns import to_mask
from roadgraph.network.model import Network
from roadgraph.network.paths import junctions_of, shortest_paths
from roadgraph.network.routes import Routes


class Detours(NamedTuple):
    """One entry for each trip that used a closed link."""

    piece: Int64Array
    """The trip's first piece in the routes."""
    delay_s: Float64Array
    """NaN for a stranded trip."""
    segments: Int32Array
    """Not by trip: the streets whose traffic changes, with `change` the trips that each gains."""
    change: Int64Array


def travel_seconds(network: Network, speed_kph: Float32Array) -> Float64Array:
    """Return the time along each segment, at its design speed where none was observed."""
    return 3.6 * link_lengths(network) / network.speed_kph * slowdown(network, speed_kph)


class Rerouter:
    """A driver leaves the observed route `reach_m` before the first closed link, and joins it again as far behind
    the last, by the fastest legal way. Where there is none, the whole trip is routed anew."""

    def __init__(self, network: Network, routes: Routes, reach_m: float) -> None:
        self.graph, self.segment, self.reach_m = junctions_of(network), routes.segment, reach_m
        self.odometer = np.cumsum(network.length_m[routes.segment], dtype=np.float64)
        new_trip = np.ones(len(routes), np.bool_)
        new_trip[1:] = to_mask(pc.not_equal(routes.trip_id[1:], routes.trip_id[:-1]))
        self.first_piece = np.flatnonzero(new_trip)
        self.offsets = np.append(routes.offsets[self.first_piece], len(routes.segment))

    def rows_on(self, closed: NDArray[Any]) -> Int64Array:
        """Return the rows of the routes that use a closed segment."""
        return np.flatnonzero(np.isin(self.segment, closed))

    def reroute(self, closed: NDArray[Any], rows: Int64Array, seconds: Float64Array) -> Detours:
        """Reroute the trips of these `rows`. The delay compares the fastest ways with and without the closure."""
        trips = np.unique(np.searchsorted(self.offsets, rows, "right") - 1)
        start, end = self.offsets[trips], self.offsets[trips + 1] - 1
        blocked = self.rows_on(closed)
        first, last = blocked[np.searchsorted(blocked, start)], blocked[np.searchsorted(blocked, end, "right") - 1]
        leave = np.maximum(np.searchsorted(self.odometer, self.odometer[first - 1] - self.reach_m), start)
        leave = np.minimum(leave, np.maximum(first - 1, start))
        join = np.minimum(np.maximum(np.searchsorted(self.odometer, self.odometer[last] + self.reach_m), last + 1), end)

        detoured = seconds.copy()
        detoured[closed] = np.inf
        delay = np.full(len(trips), np.nan)
        gained, lost = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
        pending: BoolArray = (first > start) & (last < end)  # the others start or end on a closed link
        for rows_from, rows_to in ((leave, join), (start, end)):
            chosen = np.flatnonzero(pending)
            if not len(chosen):
                break
            origins, destinations = self.segment[rows_from[chosen]], self.segment[rows_to[chosen]]
            paths = shortest_paths(self.graph, detoured, origins, destinations)
            found = np.isfinite(paths.cost)
            chosen = chosen[found]
            before = shortest_paths(self.graph, seconds, origins[found], destinations[found]).cost
            delay[chosen], pending[chosen] = np.maximum(paths.cost[found] - before, 0), False
            gained.append(paths.segments)
            lost.append(self._between(rows_from[chosen], rows_to[chosen]))
        change = np.bincount(np.concatenate(gained), minlength=len(seconds))
        change -= np.bincount(np.concatenate(lost), minlength=len(seconds))
        changed = np.flatnonzero(change).astype(np.int32)
        return Detours(self.first_piece[trips], delay, changed, change[changed])

    def _between(self, first_rows: Int64Array, last_rows: Int64Array) -> Int32Array:
        sizes = last_rows - first_rows + 1
        offsets = offsets_of(sizes)
        return self.segment[np.repeat(first_rows - offsets[:-1], sizes) + np.arange(offsets[-1])]

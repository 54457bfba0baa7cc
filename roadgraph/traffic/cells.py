"""Traversals summed by segment and slot."""

from typing import NamedTuple

import numpy as np

from roadgraph.arrays import BoolArray, Float32Array, Float64Array, Int32Array, Int64Array
from roadgraph.config.traffic import TrafficSettings
from roadgraph.network.routes import Routes
from roadgraph.traffic.days import Window
from roadgraph.traffic.slots import Slots

WALKING_M_PER_S = 1.4
# No vehicle keeps this multiple of a road's speed, or this speed if that is more: it was matched to the wrong road.
RECKLESS_FACTOR, RECKLESS_KPH = 3, 80


class Cells(NamedTuple):
    """One entry for each pair of segment and slot that was driven. Only `timed` traversals add to the sums."""

    segment: Int32Array
    slot: Int32Array
    traversals: Int32Array
    timed: Int32Array
    distance_m: Float32Array
    time_s: Float32Array

    def take(self, chosen: BoolArray | Int64Array) -> "Cells":
        return Cells._make(values[chosen] for values in self)

    def merge(self) -> "Cells":
        """Sum the entries of each pair, and sort by slot and segment."""
        pair = self.slot.astype(np.int64) << 32 | self.segment
        order = np.argsort(pair, kind="stable")
        firsts = np.flatnonzero(np.diff(pair[order], prepend=-1))
        sums = (np.add.reduceat(values[order], firsts, dtype=values.dtype) for values in self[2:])
        return Cells(self.segment[order[firsts]], self.slot[order[firsts]], *sums)


def top_speed_kph(speed_kph: Float32Array, settings: TrafficSettings) -> Float32Array:
    return np.minimum(np.maximum(RECKLESS_FACTOR * speed_kph, RECKLESS_KPH), np.float32(settings.max_speed_kph))


def sum_cells(
    routes: Routes, speed_kph: Float32Array, window: Window, slots: Slots, settings: TrafficSettings
) -> Cells:
    """A traversal belongs to the slot in which it begins."""
    slot = slots.find(routes.enter_time)
    counts = np.repeat(window.weights(routes.enter_time[routes.offsets[:-1]]) > 0, np.diff(routes.offsets))
    distance_m, time_s = routes.distance_m, routes.travel_time_s
    timed = (distance_m > 0) & (3.6 * distance_m <= top_speed_kph(speed_kph[routes.segment], settings) * time_s)
    timed &= time_s <= settings.max_stop_s + distance_m / WALKING_M_PER_S
    once = np.ones(len(slot), np.int32)
    rows = Cells(routes.segment, slot, once, timed * once, np.where(timed, distance_m, 0), np.where(timed, time_s, 0))
    return rows.take(counts & (slot >= 0)).merge()


def sum_by_class(cells: Cells, road_class: Int32Array, speed_kph: Float32Array, shape: tuple[int, int]) -> Float64Array:
    """Return traversals, seconds, and seconds at the roads' own speeds, each as [class, slot]."""
    place = road_class[cells.segment].astype(np.int64) * shape[1] + cells.slot
    free_s = 3.6 * cells.distance_m / speed_kph[cells.segment]
    sums = [np.bincount(place, values, shape[0] * shape[1]) for values in (cells.traversals, cells.time_s, free_s)]
    return np.reshape(sums, (3, *shape)).astype(np.float64)

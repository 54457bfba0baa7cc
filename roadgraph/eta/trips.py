"""Unbroken routes with their departures, in the form that the model's kernels take."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roadgraph.arrays import Float32Array, Float64Array, Int32Array, Int64Array, offsets_of
from roadgraph.network.model import Graph
from roadgraph.network.routes import take_runs, turns_taken


class Trips(NamedTuple):
    """Trip `i` has the rows `offsets[i]:offsets[i + 1]`, at least one. It holds all that a feature may draw on."""

    offsets: Int64Array
    segment: Int32Array
    move: Int32Array
    """The turn that leaves the row, or the stop at a trip's end."""
    distance_m: Float32Array
    depart: Float64Array
    """One for each trip, in seconds since the epoch."""

    def take(self, trips: Int64Array) -> "Trips":
        offsets, rows = take_runs(self.offsets, trips)
        return Trips(offsets, self.segment[rows], self.move[rows], self.distance_m[rows], self.depart[trips])


class Timed(NamedTuple):
    """Trips to learn from, or to be scored on."""

    trips: Trips
    travel_s: Float32Array
    """Of each row; NaN where unknown."""
    duration_s: Float64Array

    def take(self, trips: Int64Array) -> "Timed":
        _, rows = take_runs(self.trips.offsets, trips)
        return Timed(self.trips.take(trips), self.travel_s[rows], self.duration_s[trips])


def moves_taken(offsets: Int64Array, segment: Int32Array, turns: Graph) -> Int32Array:
    """Return each row's move, or -1 where no legal turn leads to the next row."""
    move = turns_taken(offsets, segment, turns).astype(np.int32)
    move[offsets[1:] - 1] = len(turns.targets) + segment[offsets[1:] - 1]
    return move


def join_timed(parts: Sequence[Timed]) -> Timed:
    offsets = offsets_of(np.concatenate([np.diff(part.trips.offsets) for part in parts]))
    columns = zip(*((*part.trips[1:], part.travel_s, part.duration_s) for part in parts), strict=True)
    segment, move, distance_m, depart, travel_s, duration_s = map(np.concatenate, columns)
    return Timed(Trips(offsets, segment, move, distance_m, depart), travel_s, duration_s)

"""Flow and speed for every segment and slot, from the few that were driven often enough.

A speed's logarithm is the sum of three terms: how the segment's class runs in that slot, the segment's own level over
all hours, and a departure from both that adjoining hours and segments share.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from roadgraph.arrays import BoolArray, Float32Array, Float64Array, Int32Array
from roadgraph.config.traffic import TrafficSettings
from roadgraph.traffic.cells import Cells, top_speed_kph
from roadgraph.traffic.links import Links, spread
from roadgraph.traffic.slots import Slots

PRIOR_TRAVERSALS, PRIOR_S = 20, 200.0  # with less of a class in a slot, the whole network's rhythm outweighs its own
HALF_TRUST = 2.0  # traversals
CLASS_PULL = 0.01  # on a segment's level; a fully trusted slot pulls with 1
ROUNDS = 30
OTHER_DAYS, NEIGHBOURS, NO_DEPARTURE = 0.2, 3.0, 0.5  # weights in a departure, likewise
MEMORY_MINUTES = 30.0
FLOW_PRIOR = 3.0  # traversals that the expected flow is worth
SLOWEST_KPH = 1.0
HEADROOM = 1.2  # of an estimate over the road's speed, or over the segment's mean if that is more


class Rhythm(NamedTuple):
    """Of each class, as [class, slot]."""

    speed_ratio: Float32Array
    """To the road's own speed."""
    share: Float32Array
    """Of all its traversals."""


class Block(NamedTuple):
    """Segments that are estimated together."""

    speed_kph: Float32Array
    road_class: Int32Array
    links: Links


class DayState(NamedTuple):
    """The values of `slots`, as [slot, segment]."""

    slots: range
    flow_vph: Float32Array
    speed_kph: Float32Array
    observations: Int32Array
    estimated: BoolArray


def rhythm_of(class_sums: Float64Array) -> Rhythm:
    """Take the sums of `cells.sum_by_class`."""
    traversals, time_s, free_s = class_sums

    def ratio(axis: int | None, prior: Float64Array | float) -> Float64Array:
        return (free_s.sum(axis, keepdims=True) + PRIOR_S * prior) / (time_s.sum(axis, keepdims=True) + PRIOR_S)

    overall = free_s.sum() / time_s.sum() if time_s.any() else 1.0
    speed_ratio = (free_s + PRIOR_S * ratio(0, overall) * ratio(1, overall) / overall) / (time_s + PRIOR_S)
    everywhere = traversals.sum(0) + 0.01  # a slot in which no probe drove is quiet, not empty
    counts = traversals + PRIOR_TRAVERSALS * everywhere / everywhere.mean()
    return Rhythm(speed_ratio.astype(np.float32), (counts / counts.sum(1, keepdims=True)).astype(np.float32))


def estimate_days(
    cells: Cells, block: Block, rhythm: Rhythm, slots: Slots, settings: TrafficSettings
) -> Iterator[DayState]:
    """Yield the state day by day. `cells` are merged, and number the segments within the block."""
    count, is_timed = len(block.speed_kph), cells.timed > 0
    observed = np.where(is_timed, 3.6 * cells.distance_m / np.where(is_timed, cells.time_s, 1), np.nan)
    usual = block.speed_kph[cells.segment] * rhythm.speed_ratio[block.road_class[cells.segment], cells.slot]
    trust = cells.timed / (cells.timed + np.float32(HALF_TRUST))
    residual = np.nan_to_num(np.log(np.maximum(observed, SLOWEST_KPH) / usual))
    level = _levels(cells.segment, residual, trust, block)
    residual -= level[cells.segment]

    def by_clock(chosen: slice) -> Float32Array:
        """Return the trusted residuals and the trust, as [segment, 2 x clock]."""
        place = cells.segment[chosen].astype(np.int64) * slots.per_day + slots.clock[cells.slot[chosen]]
        sums = [np.bincount(place, values[chosen], count * slots.per_day) for values in (trust * residual, trust)]
        return np.hstack([values.reshape(count, -1) for values in sums], dtype=np.float32)

    every_day, blur = OTHER_DAYS * by_clock(slice(None)), _blur(slots.per_day)
    driven = np.bincount(cells.segment, cells.traversals, count)
    # A street that no probe has driven is quiet, not empty.
    driven = np.maximum(driven, 0.5 * min(driven.mean(), 1)).astype(np.float32)
    top, base = top_speed_kph(block.speed_kph, settings), block.speed_kph * np.exp(level)
    metres, seconds = (np.bincount(cells.segment, sums, count) for sums in (cells.distance_m, cells.time_s))
    likely_top = HEADROOM * np.maximum(block.speed_kph, 3.6 * metres / np.maximum(seconds, 1e-9)).astype(np.float32)
    edges = np.flatnonzero(np.diff(slots.day, prepend=-1, append=-1))
    for day in map(range, edges[:-1], edges[1:]):
        chosen = slice(*np.searchsorted(cells.slot, [day.start, day.stop]))
        sums = every_day + by_clock(chosen)
        sums += NEIGHBOURS * spread(block.links, sums)
        weights = blur[slots.clock[day.start : day.stop]]
        shift = (weights @ sums[:, : slots.per_day].T) / (
            weights @ sums[:, slots.per_day :].T + np.float32(NO_DEPARTURE)
        )
        speed = base * rhythm.speed_ratio.T[day.start : day.stop][:, block.road_class] * np.exp(shift)
        speed = np.minimum(speed, likely_top)

        at = cells.slot[chosen] - day.start, cells.segment[chosen]
        observations, estimated = np.zeros(speed.shape, np.int32), np.ones(speed.shape, np.bool_)
        enough = cells.timed[chosen] >= settings.min_observations
        observations[at], estimated[at] = cells.traversals[chosen], ~enough
        speed[at] = np.where(enough, observed[chosen], speed[at])
        expected = driven * rhythm.share.T[day.start : day.stop][:, block.road_class]
        trips = expected * (observations.astype(np.float32) + FLOW_PRIOR) / (expected + FLOW_PRIOR)
        trips = np.where(observations >= settings.min_observations, observations.astype(np.float32), trips)
        flow = (trips / slots.hours[day.start : day.stop, None]).astype(np.float32)
        yield DayState(day, flow, np.clip(speed, SLOWEST_KPH, top), observations, estimated)


def _levels(segment: Int32Array, residual: Float32Array, trust: Float32Array, block: Block) -> Float32Array:
    """Solve a Gaussian field: each level is drawn to its own residuals, its neighbours' levels and its class's."""
    count = len(block.speed_kph)
    own, evidence = np.bincount(segment, trust * residual, count), np.bincount(segment, trust, count)
    say = 1 / (evidence + 1)  # busy segments must not speak for the whole class
    classes = block.road_class.max() + 1
    of_class = np.bincount(block.road_class, own * say, classes) / (
        np.bincount(block.road_class, evidence * say, classes) + 1
    )
    level = of_class[block.road_class].astype(np.float32)
    anchor = (own + CLASS_PULL * level).astype(np.float32)
    total = (evidence + CLASS_PULL + spread(block.links, np.ones((count, 1), np.float32))[:, 0]).astype(np.float32)
    for _ in range(ROUNDS):
        level = (anchor + spread(block.links, level[:, None].copy())[:, 0]) / total
    return level


def _blur(per_day: int) -> Float32Array:
    """Return how much each time of day says about each other."""
    apart = np.abs(np.subtract.outer(np.arange(per_day), np.arange(per_day)))
    return np.exp(-np.minimum(apart, per_day - apart) * (1440 / per_day) / MEMORY_MINUTES).astype(np.float32)

"""The rows that the risk model learns from and is tested on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from roadgraph.arrays import BoolArray, Float32Array, Float64Array, Int32Array
from roadgraph.removal.features import Feature, describe, weight_rank
from roadgraph.removal.series import Series


class Cases(NamedTuple):
    """Edges of periods whose outcome is known."""

    period: Int32Array
    features: Float32Array
    rank: Float64Array
    """The share of the period's edges that are lighter."""
    weight: Float32Array
    removed: BoolArray
    draw: Float64Array

    def take(self, rows: NDArray[Any]) -> Cases:
        return Cases(*(column[rows] for column in self))

    def of(self, periods: Sequence[int]) -> Cases:
        return self.take(np.isin(self.period, periods))


def period_cases(series: Series, period: int, which: str, share: float, seed: int) -> tuple[list[Feature], Cases]:
    """Describe a random `share` of the period's edges by the features that `which` names."""
    edges = series.snapshot(period)
    draw = series.draws(edges, seed, period) / share
    rows = np.flatnonzero(draw < 1)
    described, features = describe(series, period, rows, which)
    weight, removed = edges.weight[rows], series.removed(period)[rows]
    periods = np.full(len(rows), period, np.int32)
    return described, Cases(periods, features, weight_rank(weight, edges.weight), weight, removed, draw[rows])


def join_cases(parts: Sequence[Cases]) -> Cases:
    return Cases(*map(np.concatenate, zip(*parts, strict=True)))

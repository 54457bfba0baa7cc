"""Which junctions to grow trees from, and what their trees say about all of them."""

from typing import NamedTuple

import numpy as np

from roadgraph.arrays import Float64Array, Int64Array

STANDARD_ERRORS = 3


class Estimate(NamedTuple):
    value: float
    error: float
    """Three standard errors plus twice the sway of the most unusual draw; 0 for an exact value."""


class Sample(NamedTuple):
    roots: Int64Array
    chance: Float64Array
    """How often each root was expected to be drawn; 1 for one that was taken for certain."""

    def total(self, values: Float64Array) -> Estimate:
        """Estimate the sum over all junctions from the `values` of the roots."""
        scaled = values / self.chance
        drawn = scaled[self.chance < 1]
        if len(drawn) < 2:
            return Estimate(float(scaled.sum()), float(np.abs(drawn).sum()))
        # Values are skewed, and a sample that is short of the rare large ones also understates their spread.
        error = STANDARD_ERRORS * drawn.std(ddof=1) * np.sqrt(len(drawn)) + 2 * np.abs(drawn - drawn.mean()).max()
        return Estimate(float(scaled.sum()), float(error))

    def ratio(self, parts: Float64Array, wholes: Float64Array) -> Estimate:
        """Estimate the sum of `parts` over the sum of `wholes`."""
        whole = self.total(wholes).value
        if whole == 0:
            return Estimate(0.0, 0.0)
        share = self.total(parts).value / whole
        return Estimate(share, self.total(parts - share * wholes).error / whole)


def draw_sample(weight: Float64Array, count: int, random: np.random.Generator) -> Sample:
    """Draw `count` junctions in proportion to `weight`, one from each stretch of the network's order.

    With no more candidates than that, all are taken and every estimate is exact. An infinite weight is taken on top.
    """
    certain, rest = np.isinf(weight), np.flatnonzero(np.isfinite(weight) & (weight > 0))
    if len(rest) <= count:
        roots = np.flatnonzero(weight > 0)
        return Sample(roots, np.ones(len(roots)))
    while True:
        chance = weight[rest] * (count / weight[rest].sum())
        heavy = chance >= 1
        if not heavy.any() or heavy.sum() >= count:
            break
        certain[rest[heavy]] = True
        rest, count = rest[~heavy], count - int(heavy.sum())
    places = np.searchsorted(np.cumsum(chance), np.arange(count) + random.random(count)).clip(max=len(rest) - 1)
    roots = np.flatnonzero(certain)
    return Sample(np.append(roots, rest[places]), np.append(np.ones(len(roots)), chance[places]))

"""How much efficiency a ranking's links take with them: by top-k removal, and by the paper's protocol."""

from typing import NamedTuple

import numpy as np

from roadgraph.arrays import Int64Array
from roadgraph.critical.efficiency import Demand
from roadgraph.critical.sampling import STANDARD_ERRORS, Estimate, Sample

TOP_SHARES = (0.01, 0.05, 0.1)
PROTOCOL_SHARES = (0.1, 0.3, 0.5, 0.7)
PROTOCOL_POOL = 0.33
PROTOCOL_REPEATS = 10
PROTOCOL_SOURCES = 20  # for each repeat


class Score(NamedTuple):
    protocol: str
    share: float
    links_removed: int
    eta: float
    eta_error: float


def score_ranking(demand: Demand, order: Int64Array, sources: int | None, seed: int) -> list[Score]:
    """Score on sources that are drawn apart from any ranking's own, and are the same for every ranking."""
    random = np.random.default_rng([seed, 2])
    top = [order[: max(round(share * len(order)), 1)] for share in TOP_SHARES]
    ratios = _ratios(demand, demand.sample(sources, random), top)
    scores = [Score("top", share, len(gone), *eta) for share, gone, eta in zip(TOP_SHARES, top, ratios, strict=True)]

    pool = order[: max(round(PROTOCOL_POOL * len(order)), 1)]
    sizes = [max(round(share * len(pool)), 1) for share in PROTOCOL_SHARES]
    repeats = []
    for _ in range(PROTOCOL_REPEATS):
        shuffled, sample = random.permutation(pool), demand.sample(PROTOCOL_SOURCES, random)
        repeats.append([eta.value for eta in _ratios(demand, sample, [shuffled[:size] for size in sizes])])
    for share, size, etas in zip(PROTOCOL_SHARES, sizes, np.transpose(repeats), strict=True):
        error = STANDARD_ERRORS * etas.std(ddof=1) / np.sqrt(PROTOCOL_REPEATS)
        scores.append(Score("paper", share, size, float(etas.mean()), float(error)))
    return scores


def _ratios(demand: Demand, sample: Sample, removals: list[Int64Array]) -> list[Estimate]:
    whole = demand.reach(sample.roots)
    return [sample.ratio(demand.without(removed).reach(sample.roots), whole) for removed in removals]

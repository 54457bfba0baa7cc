"""The `impact` ranking: take the network apart, put it together again, and read the order of return backwards."""

import numpy as np
from scipy.optimize import isotonic_regression

from roadgraph.arrays import Float64Array
from roadgraph.critical.dismantle import dismantle
from roadgraph.critical.rankings import Ranking, rank_by
from roadgraph.critical.restore import restore
from roadgraph.critical.sketch import draw_sketch
from roadgraph.network.model import Network

DEPTH = 0.13  # of the links: enough beyond the top tenth to have some to put back
FEWEST_LINKS = 100
REST = 0.02  # of the efficiency: what is left after that is not worth a search


def rank_by_impact(network: Network, importance: Float64Array, max_cells: int = 2500, seed: int = 0) -> Ranking:
    """The score is the share of the efficiency that goes with each link, once all those above it have gone.

    Links that only work together, such as the bridges of one river, share their loss evenly.
    """
    sketch = draw_sketch(network, importance, max_cells)
    removed = dismantle(sketch, max(DEPTH * len(network), FEWEST_LINKS), REST, np.random.default_rng([seed, 1]))
    (edges, gains), whole = restore(sketch, removed)
    links = sketch.links[edges]
    # One entry more, for the segments outside the sketch.
    place, share = np.full(len(sketch.links) + 1, len(edges)), np.zeros(len(sketch.links) + 1)
    place[edges] = np.arange(len(edges))
    if len(edges):
        share[edges] = isotonic_regression(gains / (whole or 1) / links, weights=links, increasing=False).x

    by_importance = rank_by(network, importance).order
    order = by_importance[np.argsort(place[sketch.edge_of_segment[by_importance]], kind="stable")]
    score, searched = share[sketch.edge_of_segment[order]], int(links.sum())
    tail = importance[order[searched:]]
    score[searched:] = tail / (tail.sum() or 1.0) * max(1 - score.sum(), 0)
    return Ranking(order, np.minimum.accumulate(score))

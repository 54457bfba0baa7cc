"""How often trips take each turn."""

import numpy as np

from roadgraph.arrays import Float64Array, Int32Array, Int64Array
from roadgraph.network.model import Graph
from roadgraph.network.routes import Routes, turns_taken

GRAIN = 2**-16  # weights are multiples of it, so that their sum does not depend on its order


def count_turns(routes: Routes, turns: Graph, weights: Float64Array | None = None) -> Float64Array:
    """Return the trips on each turn, aligned with `turns.targets`. `weights` has one entry for each piece."""
    counts = np.zeros(len(turns.targets))
    add_turns(counts, routes.offsets, routes.segment, turns, np.ones(len(routes)) if weights is None else weights)
    return counts


def add_turns(
    counts: Float64Array, offsets: Int64Array, segment: Int32Array, turns: Graph, weights: Float64Array
) -> None:
    """As `count_turns`, from the two arrays of the routes that it needs."""
    taken = turns_taken(offsets, segment, turns)
    weights = np.repeat(np.rint(weights / GRAIN) * GRAIN, np.diff(offsets))
    np.add.at(counts, taken[taken >= 0], weights[taken >= 0])

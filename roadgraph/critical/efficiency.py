"""Demand-weighted efficiency: the mean, over ordered pairs of links, of the first one's importance over their distance.

Distances run between midpoints. All links that end at one junction share its shortest-path tree, so work is counted
in such roots. A closed link is neither a source nor a target, and the number of pairs stays as it was.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from roadgraph.arrays import Float64Array, Int64Array, kernel
from roadgraph.critical.sampling import Estimate, Sample, draw_sample
from roadgraph.critical.tralink import link_lengths
from roadgraph.network.model import Network
from roadgraph.network.paths import Junctions, Search, forget, grow_tree, junctions_of, new_search


@dataclass(frozen=True)
class Demand:
    """A network with its traffic. `length` and `importance` are aligned with the graph's edges."""

    graph: Junctions
    length: Float64Array
    """Infinite for a closed link."""
    importance: Float64Array

    @classmethod
    def of(cls, network: Network, importance: Float64Array) -> Self:
        graph = junctions_of(network)
        return cls(graph, graph.on_edges(link_lengths(network)), graph.on_edges(importance))

    def without(self, segments: NDArray[Any]) -> Self:
        edges = self.graph.edge_of_segment()[segments]
        length, importance = self.length.copy(), self.importance.copy()
        length[edges], importance[edges] = np.inf, 0
        return replace(self, length=length, importance=importance)

    def half_lengths(self) -> Float64Array:
        """From each link's end to its midpoint; infinite for what is no target."""
        return np.where(self.graph.segment >= 0, self.length / 2, np.inf)

    def root_weights(self) -> Float64Array:
        """The importance that ends at each junction."""
        return np.bincount(self.graph.heads, self.importance, len(self.graph.offsets) - 1).astype(np.float64)

    def reach(self, roots: Int64Array) -> Float64Array:
        """Return each root's part of the efficiency."""
        links = np.count_nonzero(self.graph.segment >= 0)
        sums = _reach(self.graph, self.length, self.half_lengths(), self.importance, new_search(self.graph), roots)
        return sums / max(links * (links - 1), 1)

    def sample(self, sources: int | None, seed: int = 0) -> Sample:
        """Draw so many roots by their importance, or take them all."""
        weights = self.root_weights()
        return draw_sample(weights, sources or len(weights), np.random.default_rng(seed))


def efficiency(demand: Demand, sources: int | None = None, seed: int = 0) -> Estimate:
    """Return the efficiency: exact, or estimated from so many `sources`."""
    sample = demand.sample(sources, seed)
    return sample.total(demand.reach(sample.roots))


def efficiency_ratio(demand: Demand, removed: NDArray[Any], sources: int | None = None, seed: int = 0) -> Estimate:
    """Return eta, the share of the efficiency that is left without the `removed` segments."""
    sample = demand.sample(sources, seed)
    return sample.ratio(demand.without(removed).reach(sample.roots), demand.reach(sample.roots))


@kernel
def _reach(
    graph: Junctions,
    length: Float64Array,
    half: Float64Array,
    importance: Float64Array,
    search: Search,
    roots: Int64Array,
) -> Float64Array:
    sums, ahead = np.zeros(len(roots)), np.empty(len(length))
    for place, root in enumerate(roots):
        count = np.int64(0)
        for source in graph.incoming[graph.incoming_offsets[root] : graph.incoming_offsets[root + 1]]:
            if importance[source] > 0:
                if count == 0:
                    count = grow_tree(graph, length, search, root, np.int64(0))
                    measure_midpoints(graph, half, search.distance, ahead)
                sums[place] += importance[source] * closeness(ahead, source, half[source])
        forget(search, count)
    return sums


@kernel
def measure_midpoints(graph: Junctions, half: Float64Array, distance: Float64Array, ahead: Float64Array) -> None:
    """Fill `ahead` with the distance from the root to each link's midpoint."""
    tails = graph.tails
    for edge in range(len(ahead)):
        ahead[edge] = distance[tails[edge]] + half[edge]


@partial(kernel, fastmath={"reassoc"})  # lets the sum use vector registers
def closeness(ahead: Float64Array, source: int, to_root: float) -> float:
    """Sum 1 / distance from `source`, whose midpoint lies `to_root` before the root, to every other link."""
    own, ahead[source] = ahead[source], np.inf
    total = 0.0
    for edge in range(len(ahead)):
        total += 1.0 / (to_root + ahead[edge])
    ahead[source] = own
    return total

"""The paper's two curves: cosine against hops, and against the probability of a turn."""

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from roadgraph.arrays import Float32Array, Int64Array
from roadgraph.network.model import Network

MOST_HOPS, SOURCES = 8, 300
FEWEST_TRIPS, BINS = 20, 10
COSINES = pa.schema(
    [
        ("method", pa.string()),
        ("against", pa.string()),
        ("value", pa.float64()),
        ("cosine", pa.float64()),
        ("pairs", pa.int64()),
    ]
)


class CosineCurves:
    def __init__(self, network: Network, counts: Int64Array) -> None:
        """`counts` are the trips on each turn in the test period."""
        size, sources = len(network), network.turns.sources()
        graph = sparse.csr_array((np.ones(len(sources)), network.turn_targets, network.turn_offsets), (size, size))
        graph, pairs = (graph + graph.T).tocsr(), []
        for source in np.argsort(network.key)[:SOURCES]:
            hops = dijkstra(graph, indices=source, unweighted=True, limit=MOST_HOPS)
            reached = np.flatnonzero((hops > 0) & (hops <= MOST_HOPS))
            pairs.append((np.full(len(reached), source), reached, hops[reached]))
        leaving = np.bincount(sources, counts, size)[sources]
        busy = leaving >= FEWEST_TRIPS
        middles = (np.minimum(counts[busy] / leaving[busy] * BINS // 1, BINS - 1) + 0.5) / BINS
        self._pairs = {
            "hops": tuple(map(np.concatenate, zip(*pairs, strict=True))),
            "turn_probability": (sources[busy], network.turn_targets[busy], middles),
        }

    def of(self, method: str, unit: Float32Array) -> pa.Table:
        rows = []
        for against, (one, other, values) in self._pairs.items() if unit.size else ():
            for value in np.unique(values):
                at = values == value
                cosine = float(np.einsum("ij,ij->i", unit[one[at]], unit[other[at]]).mean())
                rows.append(dict(zip(COSINES.names, (method, against, value, cosine, int(at.sum())), strict=True)))
        return pa.Table.from_pylist(rows, COSINES)

"""Louvain communities inside one spatial tile."""

import numpy as np
from scipy import sparse
from sknetwork.clustering import Louvain

from roadgraph.arrays import Int32Array


def tile_communities(from_node: Int32Array, to_node: Int32Array) -> Int32Array:
    """Return a community, numbered from 0, for each of the tile's segments.

    Segments that leave the same junction start as one community, as if Louvain had made its first pass. That leaves
    a quarter of the vertices and the same objective.
    """
    junctions, start = np.unique(from_node, return_inverse=True)
    end = np.searchsorted(junctions, to_node).clip(max=len(junctions) - 1)
    inside = junctions[end] == to_node
    if not inside.any():
        return start.astype(np.int32)
    exits = np.bincount(start).astype(np.float64)
    turns = sparse.csr_matrix((exits[end[inside]], (start[inside], end[inside])), shape=(len(junctions),) * 2)
    louvain = Louvain(modularity="newman", shuffle_nodes=False, return_probs=False, return_aggregate=False)
    return louvain.fit_predict(turns + turns.T)[start].astype(np.int32)

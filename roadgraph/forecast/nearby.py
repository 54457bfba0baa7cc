"""Which stations may be each other's neighbours: by the road graph, or else by distance."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from roadgraph.arrays import Float64Array, Int32Array, Int64Array
from roadgraph.network.model import Network

NEAREST = 24
HOPS = 3


def spatial_order(lon: Float64Array, lat: Float64Array) -> Int64Array:
    """Return the stations in an order that keeps neighbours close, with those of unknown place last."""
    placed, tree = _tree(lon, lat)
    return np.concatenate([placed[tree.indices], np.setdiff1d(np.arange(len(lon)), placed)])


def nearest_stations(lon: Float64Array, lat: Float64Array) -> sparse.csr_array:
    placed, tree = _tree(lon, lat)
    count = min(NEAREST + 1, len(placed))
    found = tree.query(tree.data, count)[1].ravel() if count else placed
    return _pairs(np.repeat(placed, count), placed[found], (len(lon), len(lon)))


def stations_along_roads(network: Network, segment: Int32Array) -> sparse.csr_array:
    """Pair the stations that have at most `HOPS` - 1 others between them by road; -1 is a station off the network.

    Each segment joins its nearest station by road, and two stations are one hop apart where their segments meet.
    """
    placed, turns = np.flatnonzero(segment >= 0), network.turns
    sources, size = turns.sources(), len(network)
    lengths = (network.length_m[sources] + network.length_m[turns.targets]) / 2 + 1.0
    graph = sparse.csr_array((lengths.astype(float), (sources, turns.targets)), (size, size))
    sites = np.unique(segment[placed])
    if not len(sites):
        return _pairs(placed, placed, (len(segment), len(segment)))
    owner = dijkstra(graph, directed=False, indices=sites, min_only=True, return_predecessors=True)[2]
    reached = owner[sources] >= 0
    one, other = (np.searchsorted(sites, owner[ends[reached]]) for ends in (sources, turns.targets))
    each = np.arange(len(sites))
    hop = _pairs(np.concatenate([one, other, each]), np.concatenate([other, one, each]), (len(sites), len(sites)))
    at_site = reach = _pairs(placed, np.searchsorted(sites, segment[placed]), (len(segment), len(sites)))
    for _ in range(HOPS):
        reach = reach @ hop
    return sparse.csr_array(reach @ at_site.T)


def _tree(lon: Float64Array, lat: Float64Array) -> tuple[Int64Array, KDTree]:
    placed = np.flatnonzero(np.isfinite(lon + lat))
    squeeze = np.cos(np.radians(np.median(lat[placed]))) if len(placed) else 1
    return placed, KDTree(np.column_stack([lon[placed] * squeeze, lat[placed]]))


def _pairs(rows: Int64Array, columns: Int64Array, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape)

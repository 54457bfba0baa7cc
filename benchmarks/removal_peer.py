"""The 22 indices with networkx: its own functions where it has them, else the definition. The tests' oracle too."""

import math

import networkx as nx
import numpy as np


def networkx_indices(edges: list[tuple[int, int, float]], weighted: bool = True) -> np.ndarray:
    """Return a row for each (u, v, weight), in the order of roadgraph's `INDICES` and `WEIGHTED_INDICES`."""
    graph = nx.Graph()
    graph.add_weighted_edges_from(edges)
    pairs = [(u, v) for u, v, _ in edges]
    degree, strength = dict(graph.degree), dict(graph.degree(weight="weight"))
    built_in = (nx.jaccard_coefficient, nx.preferential_attachment, nx.adamic_adar_index, nx.resource_allocation_index)
    jaccard, attachment, adamic, resource = ([value for *_, value in index(graph, pairs)] for index in built_in)
    paths = _local_paths(graph, pairs, None)
    weighted_paths = _local_paths(graph, pairs, "weight") if weighted else paths
    rows = []
    for row, (u, v) in enumerate(pairs):
        common = nx.common_neighbors(graph, u, v)
        values = _ratios(len(common), degree[u], degree[v])
        values[2] = jaccard[row]
        values += [attachment[row], adamic[row], resource[row], paths[row]]
        if weighted:
            overlap = sum(min(graph[u][z]["weight"], graph[v][z]["weight"]) for z in common)
            values += _ratios(overlap, strength[u], strength[v])
            values += [
                strength[u] * strength[v],
                overlap * sum(1 / math.log(strength[z] + 1) for z in common),
                overlap * sum(1 / strength[z] for z in common),
                weighted_paths[row],
            ]
        rows.append(values)
    return np.array(rows)


def _ratios(shared: float, u: float, v: float) -> list[float]:
    return [shared / size for size in (1, math.sqrt(u * v), u + v - shared, (u + v) / 2, min(u, v), max(u, v), u * v)]


def _local_paths(graph: nx.Graph, pairs: list[tuple[int, int]], weight: str | None) -> list[float]:
    number = {node: place for place, node in enumerate(graph)}
    adjacency = nx.to_numpy_array(graph, weight=weight)
    two_steps = adjacency @ adjacency
    paths = two_steps + 0.01 * two_steps @ adjacency
    return [paths[number[u], number[v]] for u, v in pairs]

"""Awkward little networks, and the topology view by its definition."""

import networkx as nx
import numpy as np

from tests.support import segments_table


def awkward_segments(seed=0, nodes=25):
    """Random streets, some one-way, with parallel roads, a loop, a dead end, a one-way ring and an isolated segment."""
    random = np.random.default_rng(seed)
    edges = [(node, int(np.clip(node + random.integers(-4, 5), 0, nodes - 1))) for node in range(nodes) for _ in "ab"]
    edges += [(v, u) for u, v in edges if u != v and random.random() < 0.5]
    edges += [edges[0], (3, 3), (5, "dead end"), ("r1", "r2"), ("r2", "r3"), ("r3", "r1"), ("lone", "some")]
    return segments_table(edges)


def topology_graph(from_node, to_node):
    graph = nx.empty_graph(len(from_node))
    graph.add_edges_from((a, b) for a in graph for b in graph if a != b and to_node[a] == from_node[b])
    return graph

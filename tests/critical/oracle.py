"""Random street networks with banned turns, and their efficiency by networkx."""

import networkx as nx
import numpy as np
import pyarrow as pa

from roadgraph.network.build import build_network
from roadgraph.schema import TURN_RULES
from tests.support import segments_table


def with_lengths(table, lengths):
    return table.set_column(table.column_names.index("length_m"), "length_m", pa.array(lengths, pa.float64()))


def random_network(seed, nodes=12, links=34):
    """One-way links with loops, parallels and islands among them; about a fifth of the turns are banned."""
    random = np.random.default_rng(seed)
    edges = [tuple(pair) for pair in random.integers(0, nodes, (links, 2)).tolist()]
    table = with_lengths(segments_table(edges), random.uniform(20, 400, links))
    ids = table["segment_id"].to_pylist()
    rules = [
        {"from_segment": ids[a], "to_segment": ids[b], "only": False}
        for a in range(links)
        for b in range(links)
        if edges[a][1] == edges[b][0] and seed % 3 and random.random() < 0.2
    ]
    network = build_network(table, pa.Table.from_pylist(rules, TURN_RULES))[1]
    return network, random.uniform(1, 100, links) * (random.random(links) < 0.8)


def turn_graph(network, removed=()):
    length, graph = network.length_m.astype(float), nx.DiGraph()
    graph.add_nodes_from(range(len(network)))
    for a, b in zip(network.turns.sources().tolist(), network.turn_targets.tolist(), strict=True):
        graph.add_edge(a, b, weight=(length[a] + length[b]) / 2)
    graph.remove_nodes_from(removed)
    return graph


def pair_distances(network, removed=()):
    lengths = nx.all_pairs_dijkstra_path_length(turn_graph(network, removed))
    return {(a, b): distance for a, row in lengths for b, distance in row.items() if a != b}


def oracle_efficiency(network, importance, removed=()):
    total = sum(importance[a] / distance for (a, _), distance in pair_distances(network, removed).items())
    return total / (len(network) * (len(network) - 1))

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadgraph.critical.classes import cluster_vectors
from roadgraph.critical.efficiency import Demand, efficiency_ratio
from roadgraph.critical.impact import rank_by_impact
from roadgraph.critical.rankings import rank_by, rank_by_betweenness, rank_by_dci
from roadgraph.critical.sketch import draw_sketch
from roadgraph.critical.tralink import link_importance, tralink_weights
from roadgraph.network.build import build_network
from tests.critical.oracle import random_network, turn_graph, with_lengths
from tests.support import grid_network, segments_table

SEEDS = st.integers(0, 10_000)


def by_segment(ranking):
    return ranking.score[np.argsort(ranking.order)]


@given(SEEDS)
def test_betweenness_equals_networkx(seed):
    network, _ = random_network(seed)
    expected = nx.betweenness_centrality(turn_graph(network), normalized=False, weight="weight")
    assert by_segment(rank_by_betweenness(network, None, 0)) == pytest.approx(list(expected.values()))


@given(SEEDS)
def test_dci_follows_from_the_degree_and_clustering_of_networkx(seed):
    network, _ = random_network(seed)
    graph = turn_graph(network).to_undirected()
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    expected = [graph.degree[link] * 3 ** -nx.clustering(graph, link) for link in range(len(network))]
    assert by_segment(rank_by_dci(network)) == pytest.approx(expected)


@given(SEEDS, st.sampled_from([3, 2500]))
def test_impact_ranks_every_segment_once_with_falling_scores(seed, cells):
    network, importance = random_network(seed, nodes=30)
    order, score = rank_by_impact(network, importance, cells)
    assert sorted(order) == list(range(len(network)))
    assert np.all(np.diff(score) <= 0)
    assert score[0] > 0
    assert score[-1] >= 0


@pytest.mark.parametrize("cells", [2500, 150])
def test_impact_leaves_far_less_efficiency_than_flow_with_or_without_merged_cells(cells):
    network = grid_network(24)[1]
    flow = np.random.default_rng(0).lognormal(0, 0.5, len(network))
    demand, top = Demand.of(network, flow), len(network) // 10
    rankings = (rank_by_impact(network, flow, cells), rank_by(network, flow))
    impact, by_flow = (efficiency_ratio(demand, ranking.order[:top]).value for ranking in rankings)
    assert impact < by_flow / 2


def test_a_sketch_stays_within_its_cells_however_many_islands_there_are():
    network = build_network(segments_table([(2 * n, 2 * n + 1) for n in range(40)]))[1]
    importance = np.arange(40.0)
    sketch = draw_sketch(network, importance, 10)
    assert len(sketch.graph.offsets) - 1 <= 10
    assert sketch.edge_of_segment[-1] >= 0
    assert sketch.edge_of_segment[0] == -1
    assert sorted(rank_by_impact(network, importance, 10).order) == list(range(40))


def test_tralink_favours_busy_slow_links_and_treats_an_unknown_one_as_no_change():
    table = with_lengths(segments_table([(0, 1), (1, 2), (1, 3), (1, 4), (1, 5)]), [100, 100, 300, 100, 300])
    segments, network = build_network(table)
    ids = segments["segment_id"].to_pylist()
    state = {"0>1": (100, 36), "1>2": (200, 18), "1>3": (50, 36), "1>4": (np.nan, np.nan), "1>5": (100, 0)}
    flow, speed = np.array([state[name] for name in ids], np.float32).T
    static, dynamic = tralink_weights(network, flow, speed, alpha=0.5, beta=2)
    exits = [ids[target] for target in network.turn_targets]
    assert dict(zip(exits, dynamic, strict=True)) == {"1>2": 8, "1>3": 1, "1>4": 2, "1>5": 72}
    assert dict(zip(exits, static * 3, strict=True)) == pytest.approx({"1>2": 1, "1>3": 2, "1>4": 1, "1>5": 2})
    assert link_importance(network, flow, speed)[[ids.index("1>2"), ids.index("1>4")]].tolist() == [400, 0]


def test_clusters_carry_their_mean_importance():
    vectors = np.repeat(np.eye(3, dtype=np.float32), 2, axis=0) + np.float32([[0.01], [0]] * 3)
    clusters = cluster_vectors(vectors, seed=0)
    assert clusters.mean_importance(np.array([1, 3, 10, 30, 0, 0.0])).tolist() == [2, 2, 20, 20, 0, 0]
    assert clusters.calinski_harabasz > 1000

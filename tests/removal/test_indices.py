import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.removal_peer import networkx_indices
from roadgraph.removal.features import paper_features
from roadgraph.removal.indices import INDICES, edge_indices
from roadgraph.removal.series import build_snapshot

pairs = st.tuples(st.integers(0, 11), st.integers(0, 11)).filter(lambda pair: pair[0] != pair[1])
graphs = st.dictionaries(pairs, st.floats(0.01, 1e6), min_size=1, max_size=50)


def snapshot_of(graph, directed=False):
    return build_snapshot(*np.array(list(graph)).T, np.array(list(graph.values())), directed=directed)


def assert_equal_to_networkx(edges):
    arrays = edges.source, edges.target, edges.weight.astype(np.float64)
    expected = networkx_indices(list(zip(*(array.tolist() for array in arrays), strict=True)))
    np.testing.assert_allclose(edge_indices(*arrays), expected, rtol=1e-9)


@given(graphs)
def test_every_index_equals_networkx_or_its_definition(graph):
    assert_equal_to_networkx(snapshot_of(graph))


def test_every_index_equals_networkx_on_a_month_of_flights(real_data):
    rows = pd.read_csv(real_data / "us_air" / "edges.csv.gz", nrows=5000).query("source != target")
    source, target = np.split(pd.factorize(pd.concat([rows["source"], rows["target"]]))[0], 2)
    assert_equal_to_networkx(build_snapshot(source, target, rows["flights"].to_numpy()))


@given(graphs, st.booleans())
def test_some_rows_have_the_values_that_they_have_among_all(graph, directed):
    edges = snapshot_of(graph, directed)
    rows = np.arange(0, len(edges.pair), 3)
    np.testing.assert_array_equal(paper_features(edges, directed, rows), paper_features(edges, directed)[rows])


def test_both_directions_of_a_turn_share_their_indices_but_not_their_weight():
    features = paper_features(snapshot_of({(0, 1): 2, (1, 0): 5, (1, 2): 1, (2, 0): 1}, directed=True), True)
    np.testing.assert_array_equal(features[0, :-1], features[1, :-1])
    assert features[:2, -1].tolist() == [2, 5]


def test_a_hub_of_many_leaves_is_scored():
    leaves = np.arange(1, 200_001, dtype=np.int32)
    indices = edge_indices(np.zeros_like(leaves), leaves, np.ones(len(leaves)))
    assert (indices[:, INDICES.index("local_path")] == 2000).all()

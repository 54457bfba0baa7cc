import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadgraph.errors import InputError
from roadgraph.network import build
from roadgraph.network.build import MAX_JUNCTION_DEGREE, build_network
from roadgraph.network.order import curve_order
from roadgraph.schema import TURN_RULES
from tests.support import grid_network, grid_segments, segments_table

some_edges = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=25)


def named_turns(segments, network):
    ids = segments["segment_id"].to_pylist()
    return [(ids[a], ids[b]) for a, b in zip(network.turns.sources(), network.turn_targets, strict=True)]


def star(arms):
    return segments_table([edge for arm in range(arms) for edge in (("hub", arm), (arm, "hub"))])


@given(some_edges)
def test_a_turn_joins_each_segment_to_each_that_starts_where_it_ends(edges):
    segments, network = build_network(segments_table(edges))
    rows = segments.to_pylist()
    expected = [(a["segment_id"], b["segment_id"]) for a in rows for b in rows if a["to_node"] == b["from_node"]]
    assert named_turns(segments, network) == expected


@given(some_edges, st.randoms())
def test_the_network_ignores_row_order(edges, random):
    table = segments_table(edges)
    segments, network = build_network(table)
    shuffled, other = build_network(table.take(random.sample(range(len(table)), len(table))))
    assert shuffled.equals(segments)
    assert all(np.array_equal(values, vars(other)[name]) for name, values in vars(network).items())


def test_a_distant_new_street_keeps_the_order_of_the_others():
    before = grid_network(6)[0]["segment_id"].to_pylist()
    far = segments_table([("p", "q")], {"p": (-9000, 9000), "q": (-9001, 9000)})
    after = build_network(pa.concat_tables([far, grid_segments(6)]))[0]["segment_id"].to_pylist()
    assert [name for name in after if name != "p>q"] == before


def test_the_curve_steps_from_each_cell_to_a_neighbour():
    x, y = np.divmod(np.arange(256), 16)
    order = curve_order((x + 0.5) * 22.5 - 180, (y + 0.5) * 11.25 - 90, np.zeros(256, np.uint64))
    assert (np.abs(np.diff(x[order])) + np.abs(np.diff(y[order])) == 1).all()


def test_points_in_one_cell_are_ordered_by_their_whole_key():
    assert curve_order(np.zeros(4), np.zeros(4), np.array([2, 2**63, 0, 1], np.uint64)).tolist() == [2, 3, 0, 1]


def test_banned_and_mandatory_turns_are_obeyed():
    rules = [("0>hub", "hub>1", False), ("1>hub", "hub>0", True), ("1>hub", "hub>2", True), ("2>hub", "gone", True)]
    table = pa.Table.from_pylist([dict(zip(TURN_RULES.names, rule, strict=True)) for rule in rules], TURN_RULES)
    lost = set(named_turns(*build_network(star(3)))) - set(named_turns(*build_network(star(3), table)))
    assert lost == {("0>hub", "hub>1"), ("1>hub", "hub>1")}


def test_a_hub_of_thousands_is_built():
    assert len(build_network(star(2000))[1].turn_targets) == 2000**2 + 2000


def test_a_junction_past_the_limit_is_refused_by_name():
    arms = pa.array(range(MAX_JUNCTION_DEGREE + 1)).cast(pa.string())
    table = star(1).take([0] * len(arms)).set_column(0, "segment_id", arms).set_column(3, "to_node", arms)
    with pytest.raises(InputError, match=r"Junction 'hub' has 10,001 segments.*limit is 10,000"):
        build_network(table)


def test_many_junctions_near_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr(build, "MAX_JUNCTION_DEGREE", 30)
    with pytest.raises(InputError, match="27,000 turns"):
        build_network(segments_table([(a, b) for a in range(30) for b in range(30)]))


def test_ids_with_one_key_are_refused(monkeypatch):
    with pytest.raises(InputError, match="Two segments have the id 'hub>0'"):
        build_network(star(1).take([0, 0]))
    monkeypatch.setattr(build, "text_keys", lambda ids: np.zeros(len(ids), np.uint64))
    with pytest.raises(InputError, match="'0>hub' and 'hub>0' have the same 64-bit hash"):
        build_network(star(1))

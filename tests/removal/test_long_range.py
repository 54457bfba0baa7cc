import networkx as nx
import numpy as np
import pytest

from roadgraph.errors import ConfigError
from roadgraph.removal.paper import fit_period
from roadgraph.removal.roll_forward import advance, roll_forward
from roadgraph.removal.scenarios import Classifier, Scenario, course, cut_off_at, simulate
from tests.removal.support import bus_lines, run_removal, series_of


def fading_network(periods):
    """Each period halves the weights, and those that fall below 1 go."""
    pairs = list(nx.gnm_random_graph(60, 600, seed=0).edges)
    start = {pair: 2 ** (number % 6) for number, pair in enumerate(pairs)}
    return series_of([{pair: w / 2**age for pair, w in start.items() if w >= 2**age} for age in range(periods)])


def test_only_the_weight_model_follows_fading_weights():
    rows = list(roll_forward(fading_network(5), start=1, horizon=9, seed=0))
    last = {row["model"]: row["jaccard"] for row in rows if row["step"] == 3}
    assert last["weight_with_model"] == 1
    assert max(last["weight"], last["indices"], last["random"]) < 0.7
    assert max(row["step"] for row in rows) == 3


def test_a_step_keeps_the_added_edges_once_and_reaches_the_real_size():
    series = series_of([{(0, 1): 1, (0, 2): 1, (0, 3): 1}, {(0, 1): 7, (0, 4): 7}])
    edges = advance(series.snapshot(0), series.snapshot(1), 3)
    assert (edges.target.tolist(), edges.weight.tolist()) == ([1, 2, 4], [7, 1, 7])


def test_a_simulation_shrinks_at_its_rate_and_takes_risky_edges_first():
    series = fading_network(2)
    classifier = Classifier(fit_period(series, 0, "weight", 0), "weight", 0.0)
    first, again, other = (simulate(series, 0, classifier, Scenario(200, 0.1), 60, 0, run) for run in (0, 0, 1))
    edges = series.snapshot(0)
    sizes, cut_off, *_ = course(edges, first, cut_off_at(edges, first, series.nodes), 60)
    assert (sizes[:3].tolist(), sizes[-1]) == ([600, 560, 524], 200)
    assert (edges.weight[first == 1] == 1).mean() > 0.8
    assert (first == again).all()
    assert (first != other).any()
    left = edges.take(first > 60)
    assert cut_off[-1] == 60 - len(np.union1d(left.source, left.target))


def test_scenarios_give_survival_cut_off_nodes_and_co2(tmp_path):
    rows = bus_lines(3).assign(distance_km=100)
    scenarios = {"targets": [0.5, 10], "rates": 0.3, "simulations": 3, "periods": 20, "passengers_per_weight": 50}
    settings = {"scenarios": scenarios, "roll_forward": {"enabled": True}}
    results = run_removal(tmp_path, rows, removal=settings)
    steps = results.table("scenario_course").to_pandas().query("target_edges == 10")
    start = rows[rows["period"] == "2020-03"]
    assert steps["co2_tonnes"].iloc[0] == pytest.approx(3.16 * 32.5 * 100 * 50 * start["weight"].sum() / 1e6)
    assert steps["co2_change"].tolist() == pytest.approx(steps["weight_change"].tolist())
    edges = results.table("scenario_edges").to_pandas().query("target_edges == 10")
    assert edges["survival_share"].sum() == pytest.approx(10)
    assert edges["survival_periods"].sum() == pytest.approx(steps["edges"][1:].sum())
    nodes = results.table("scenario_nodes").to_pandas().query("target_edges == 10")
    assert nodes["cut_off_share"].sum() == pytest.approx(steps["nodes_cut_off"].iloc[-1])
    assert results.facts["roll_forward"]["summary"].startswith("backtest")


def test_coordinates_give_distances_and_without_them_there_is_no_co2(tmp_path):
    settings = {"removal.scenarios": {"targets": 0.5, "simulations": 1, "periods": 2, "passengers_per_weight": 1}}
    rows = bus_lines(2)
    assert run_removal(tmp_path, rows, ["scenarios"], **settings).table("scenario_course")["co2_change"].null_count == 3
    (tmp_path / "nodes.csv").write_text("node_id,lon,lat\n" + "".join(f"{n:03},{n},0\n" for n in range(40)))
    results = run_removal(tmp_path, rows, ["scenarios"], **settings, **{"input.nodes": str(tmp_path / "nodes.csv")})
    last = rows[rows["period"] == "2020-02"]
    weight_km = (last["weight"] * (last["target"].astype(int) - last["source"].astype(int))).sum() * 111.3195
    assert results.table("scenario_course")["co2_tonnes"][0].as_py() == pytest.approx(weight_km * 102.7e-6, rel=1e-5)


def test_a_target_above_the_start_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="no fewer than"):
        run_removal(tmp_path, bus_lines(2), ["scenarios"], **{"removal.scenarios.targets": 9999})

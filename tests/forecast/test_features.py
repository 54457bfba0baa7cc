import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from roadgraph.config.forecast import ForecastSettings
from roadgraph.forecast.calendar import build_calendar
from roadgraph.forecast.design import Block, Designer, feature_matrix, uncorrelated_columns
from roadgraph.forecast.grid import Grid
from roadgraph.forecast.nearby import stations_along_roads
from roadgraph.forecast.neighbours import correlated_pool
from roadgraph.forecast.periods import plan_periods
from roadgraph.forecast.rows import Rows, every_row, median, sample_rows
from roadgraph.forecast.scores import scores
from roadgraph.network.build import build_network
from tests.support import segments_table


def designer(values, grid, horizon, kind="full", first_step=0):
    series, steps = values.shape
    calendar = build_calendar(grid, first_step + np.arange(steps + horizon))
    periods = plan_periods(calendar, steps, series, ForecastSettings(), "UTC")
    block = Block(np.arange(series), np.arange(series, dtype=np.uint64), ~np.eye(series, dtype=bool), {}, {"q": values})
    return Designer(block, calendar, periods, kind)


@pytest.mark.parametrize("kind", ["full", "paper"])
@pytest.mark.parametrize(
    ("grid", "steps", "horizon", "first_step"),
    [
        (Grid("utc", 900, 0, "Europe/Berlin"), 900, 200, 1_729_990_800 // 900 - 800),  # the clocks go back at step 800
        (Grid("utc", 3600, 0, "UTC"), 1000, 200, 0),
        (Grid("wall", 86_400, 0, "UTC"), 500, 30, 0),
        (Grid("months", 1, 0, "UTC"), 60, 14, 0),
    ],
)
def test_no_feature_of_a_backtest_row_looks_past_its_origin(grid, steps, horizon, first_step, kind):
    random = np.random.default_rng(0)
    values = random.uniform(50, 100, (3, steps)).astype(np.float32)
    values[random.random(values.shape) < 0.1] = np.nan
    origin, changed = steps * 8 // 9 - 2, values.copy()
    changed[:, origin + 1 :] = 7
    rows = every_row(3, np.array([origin]), horizon)
    one, other = (designer(data, grid, horizon, kind, first_step).features(rows) for data in (values, changed))
    np.testing.assert_array_equal(feature_matrix(one.columns), feature_matrix(other.columns))
    np.testing.assert_array_equal(one[1:], other[1:])


def test_the_papers_matrix_holds_the_same_month_of_earlier_years():
    values = np.arange(1, 49, dtype=np.float32)[None]
    rows = Rows(*np.array([[0], [35], [40]], np.int32))
    features = designer(values, Grid("months", 1, 0, "UTC"), 12, "paper").features(rows)
    np.testing.assert_allclose(feature_matrix(features.columns) * features.scale, [[29, 17, 5]], 1e-5)


@given(st.floats(0.05, 1), st.integers(1, 6))
def test_sampled_rows_are_distinct_observed_and_within_the_horizon(share, horizon):
    values = np.ones((20, 200), np.float32)
    values[:, ::3] = np.nan
    rows = sample_rows(values, np.arange(20, dtype=np.uint64), np.arange(199), horizon, share)
    assert len(set(zip(*rows, strict=True))) == len(rows.series) == pytest.approx(share * 20 * 133 * horizon, rel=0.25)
    assert set(rows.target - rows.origin) == set(range(1, horizon + 1))
    assert (rows.target % 3).all()


@given(st.lists(st.floats(0, 9) | st.just(np.nan), min_size=1, max_size=9))
def test_the_median_skips_missing_values_as_pandas_does(values):
    np.testing.assert_allclose(median(np.array([values])), pd.Series(values).dropna().median())


def test_copies_and_constants_are_pruned():
    one, other = np.random.default_rng(0).normal(size=(2, 500))
    features = np.column_stack([one, np.full(500, 0.1), -2 * one, other, one + other, np.full(500, np.nan)])
    assert uncorrelated_columns(features, 0.99) == [0, 3, 4]
    assert uncorrelated_columns(features, 0.6) == [0, 3]


def test_the_series_that_moves_first_leads_the_pool():
    changes = np.random.default_rng(0).normal(size=(6, 400)).astype(np.float32)
    changes[0, 3:] = changes[4, :-3]
    pool = correlated_pool(changes, np.ones((1, 6), bool), lead=3)
    assert pool.members[0, 0] == 4
    assert pool.weights[0, 0] > 0.9


def test_neighbours_follow_the_road_not_the_map():
    edges = [*nx.path_graph(20).edges, (20, 21)]
    segments, network = build_network(segments_table(edges))
    number = segments["segment_id"].to_pylist().index
    placed = [number(f"{node}>{node + 1}") for node in (0, 3, 6, 9, 12, 20)]
    nearby = stations_along_roads(network, np.array([*placed, -1])).toarray()
    assert [list(np.flatnonzero(nearby[station])) for station in (0, 5, 6)] == [[0, 1, 2, 3], [5], []]


def test_scores_equal_those_of_scikit_learn():
    actual, forecast = np.random.default_rng(0).uniform(1, 9, (2, 40))
    group = np.arange(40) % 2
    found, (truth, guess) = scores(actual, forecast, group, 3), (actual[1::2], forecast[1::2])
    assert {name: values[1] for name, values in found.items()} == pytest.approx(
        {
            "mae": metrics.mean_absolute_error(truth, guess),
            "rmse": metrics.root_mean_squared_error(truth, guess),
            "mape": metrics.mean_absolute_percentage_error(truth, guess),
            "wape": metrics.mean_absolute_error(truth, guess) / truth.mean(),
            "r2": metrics.r2_score(truth, guess),
        }
    )
    assert all(np.isnan(values[2]) for values in found.values())

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import roadgraph
from roadgraph.cli.app import app
from roadgraph.config import load_config
from roadgraph.errors import ConfigError, InputError
from roadgraph.forecast.calibration import calibrate
from roadgraph.forecast.design import Cases
from roadgraph.simulate.files import generate
from tests.forecast.series import QUICK, counts, daily_wave, forecast, frame
from tests.support import DEGREES_PER_100_M, grid_segments, run_inline, write_network


def test_the_backtest_beats_seasonal_naive_with_honest_intervals(tmp_path):
    results = forecast(counts(stations=8), tmp_path, forecast__baselines=["random_forest", "untuned_xgboost"])
    facts, scores = (
        json.loads(json.dumps(results.facts["forecast"], allow_nan=False)),
        frame(results, "forecast_scores"),
    )
    assert facts["backtest_wape"] < 0.85 * facts["naive_wape"]
    assert 0.72 < facts["measures"]["flow"]["scores"]["forecast"]["coverage"] < 0.88
    assert set(scores.method) == {"forecast", "seasonal_naive", "xgboost", "random_forest", "untuned_xgboost"}
    assert len(scores) == 5 * (8 + 1)
    future = frame(results)
    assert list(future.time.unique()) == list(pd.date_range("2024-03-04", periods=24, freq="h", tz="UTC"))
    assert ((future.lower < future.forecast) & (future.forecast < future.upper)).all()
    assert frame(results, "forecast_importance").importance.sum() == pytest.approx(1)


def test_a_station_where_naive_is_clearly_better_falls_back_to_it():
    station, step = np.repeat([0, 1, 2], 200), np.tile(np.arange(200), 3)
    actual = np.full(600, 100.0)
    base, naive = np.where(station == 0, 110, 100), np.where(station == 0, 100, 130)
    cases = Cases(station, step, step + 1, actual, base, actual, actual, naive, np.zeros(600, np.int8))
    calibration = calibrate(cases, np.zeros(600), 3, horizon=1, power=1, interval=0.8)
    assert list(calibration.naive_share) == [1, 0, 0]
    np.testing.assert_array_equal(calibration.forecast(cases, np.zeros(600)).value, actual)


def test_new_short_and_silent_series_get_a_flagged_fallback(tmp_path):
    rows = counts(stations=5)
    age = rows.time.max() - rows.time
    rows.loc[rows.station_id == "02", "flow"] = np.nan
    gone = ((rows.station_id == "00") & (age > "2h")) | ((rows.station_id == "01") & (age < "9D"))
    future = frame(forecast(rows[~gone], tmp_path))
    first = future.groupby("station_id").first()
    assert list(first.method[:3]) == ["short_history", "stale", "no_history"]
    assert list(first.fallback) == [True, True, True, False, False]
    assert (future[["forecast", "upper"]] > 0).all(axis=None)


@pytest.mark.parametrize("freq", ["5min", "h", "MS"])
@pytest.mark.parametrize("periods", [2, 5, 14])
def test_a_file_with_hardly_any_history_is_forecast(tmp_path, freq, periods):
    rows = counts(periods=periods, freq=freq, stations=1, noise=0, shape=lambda times: np.ones(len(times)))
    future = frame(forecast(rows, tmp_path, forecast__horizon=12))
    np.testing.assert_allclose(future.forecast, np.full(12, 100), 0.01)
    assert future.fallback.all() or periods > 5


def test_a_dead_sensor_is_missing_but_a_standstill_is_zero(tmp_path):
    rows = counts(noise=0, shape=lambda times: daily_wave(times) * (times.hour > 3) * (times.weekday != 0))
    last_days = rows.time >= "2024-03-01"
    rows.loc[last_days & (rows.station_id == "00"), "flow"] = 0
    rows.loc[last_days & (rows.station_id == "01"), "flow"] = -1
    results = forecast(rows, tmp_path, forecast__horizon=48)
    future, expected = frame(results), rows[rows.time.between("2024-02-19", "2024-02-20 23:00")]
    np.testing.assert_allclose(future.forecast, expected.flow, rtol=0.1, atol=3)
    assert results.facts["forecast"]["measures"]["flow"]["dead_zeros"] == 72


def test_the_papers_features_prune_a_measure_that_copies_another(tmp_path):
    rows = counts("2016-01-01", 72, "MS", shape=lambda times: 2 + np.sin(times.month.to_numpy()), noise=0.02)
    results = forecast(
        rows.assign(twice=2 * rows.flow), tmp_path, forecast__features="paper", forecast__measures=["flow"]
    )
    pruned = frame(results, "forecast_importance").set_index("feature").pruned
    assert pruned["twice_1_seasons_before"]
    assert not pruned["flow_1_seasons_before"]
    assert results.facts["forecast"]["backtest_wape"] < 0.1


@pytest.mark.parametrize(
    ("change", "settings", "error", "cause"),
    [
        (lambda rows: rows, {"forecast__measures": ["speed"]}, InputError, "no numeric column 'speed'.*: flow"),
        (lambda rows: rows.assign(flow="high"), {}, InputError, "no column of numbers"),
        (lambda rows: rows.assign(flow=-1.0), {}, InputError, "missing or negative"),
        (lambda rows: rows[:1], {}, InputError, "two times or more"),
        (lambda rows: rows, {"date": "2020-01-01"}, InputError, "up to 2020-01-01"),
        (lambda rows: rows, {"forecast__test_from": "2030-01-01"}, ConfigError, "not within the data"),
        (lambda rows: rows, {"forecast__capacity": 9}, ConfigError, "needs passenger-car units"),
        (lambda rows: rows, {"forecast__source": "traffic"}, ConfigError, "traffic.days"),
    ],
)
def test_what_cannot_be_forecast_is_refused_with_its_cause(tmp_path, change, settings, error, cause):
    with pytest.raises(error, match=cause):
        forecast(change(counts(periods=30)), tmp_path, **settings)


def test_stations_on_a_network_get_vectors_and_neighbours(tmp_path):
    rows = counts(periods=14 * 24)
    x = rows.station_id.astype(int).map({0: 0.5, 1: 1.5, 2: 2.5, 3: 500})
    network = write_network(grid_segments(4), tmp_path / "network.parquet")
    results = forecast(rows.assign(lon=10 + x * DEGREES_PER_100_M, lat=0.0), tmp_path, input__network=network)
    assert results.facts["forecast"]["stations_on_network"] == 3
    assert {"vector_0", "twins_deviation"} <= set(frame(results, "forecast_importance").feature)


def test_the_segments_of_a_dated_state_are_forecast(tmp_path):
    rows, segments = counts(periods=14 * 24, stations=2), grid_segments(3)
    ids = dict(zip(["00", "01"], segments["segment_id"].to_pylist(), strict=False))
    state = {"segment_id": rows.station_id.map(ids), "slot": rows.time.map(pd.Timestamp.isoformat)}
    pd.DataFrame(state | {"flow_vph": rows.flow, "speed_kph": 30.0}).to_parquet(tmp_path / "state.parquet")
    inputs = {
        "network": write_network(segments, tmp_path / "network.parquet"),
        "state": str(tmp_path / "state.parquet"),
    }
    future = frame(
        run_inline({"out": str(tmp_path / "out"), "input": inputs, "forecast.source": "traffic", **QUICK}, ["forecast"])
    )
    assert set(future.station_id) == set(ids.values())
    np.testing.assert_allclose(future.query("measure == 'speed_kph'").forecast, np.full(48, 30), 1e-3)


def test_estimated_traffic_is_never_a_target(tmp_path):
    generate(str(tmp_path), 200, 2000)
    config = {
        "out": str(tmp_path / "out"),
        "input": {name: str(tmp_path / f"{name}.parquet") for name in ("network", "routes")},
        "traffic": {"days": "dated", "min_observations": 2, "use_embeddings": False},
        "forecast": {"source": "traffic", "measures": ["speed_kph"]},
    }
    results = run_inline(config | QUICK, ["forecast"])
    state = frame(results, "traffic_state").rename(columns={"segment_id": "station_id"})
    scored = frame(results, "forecast_backtest").merge(state.assign(time=pd.to_datetime(state.slot, utc=True)))
    assert state.estimated.any()
    assert len(scored) == len(results.table("forecast_backtest")) > 0
    assert not scored.estimated.any()


def test_viennas_file_is_forecast_better_than_by_last_year(tmp_path, real_data):
    overrides = {"out": str(tmp_path), "date": "2018-12-31", **QUICK}
    results = run_inline(load_config(Path(__file__).parents[2] / "conf/vienna.toml", overrides))
    assert results.facts["forecast"]["backtest_wape"] < 0.92 * results.facts["forecast"]["naive_wape"]


@pytest.mark.spark
def test_the_command_trains_with_more_xgboost_workers_asked_than_spark_has_slots(tmp_path):
    rows = counts()
    one_task = forecast(rows, tmp_path / "one_task", tuning__trials=0, forecast__backtests=1)
    expected = one_task.facts["forecast"]["measures"]["flow"]["scores"]
    rows.to_csv(tmp_path / "counts.csv", index=False)
    settings = ["tuning.trials=0", "tuning.max_trees=20", "forecast.backtests=1", "forecast.rows_per_worker=100"]
    arguments = ["--counts", str(tmp_path / "counts.csv"), "--horizon", "24", "--out", str(tmp_path / "out")]
    outcome = CliRunner().invoke(
        app, ["forecast", *arguments, *(f"--set={text}" for text in settings)], catch_exceptions=False
    )
    assert "seasonal naive" in outcome.output
    results = roadgraph.open(tmp_path / "out")
    facts = results.facts["forecast"]
    assert 1 <= facts["xgboost_workers"] <= os.cpu_count()
    assert facts["measures"]["flow"]["scores"]["xgboost"]["wape"] == pytest.approx(expected["xgboost"]["wape"], 0.02)
    assert frame(results, "forecast_importance").importance.sum() == pytest.approx(1)

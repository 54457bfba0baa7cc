from base64 import b64decode
from datetime import UTC
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from tests.report.town import VEHICLE, data_of, source_of, text_of
from tests.support import run_inline


def test_no_vehicle_trip_or_path_is_named(nights):
    results = nights[1]
    for table, column in (("rejects", "file"), ("eta_predictions", "trip_id"), ("closure_trips", "trip_id")):
        assert VEHICLE in results.table(table)[column][0].as_py()
    source = source_of(results)
    assert VEHICLE not in source
    assert results.run.root.removesuffix("/out") not in source
    assert f"{len(results.table('rejects'))} rows listed in rejects" in text_of(results)


def test_the_only_coordinates_are_those_of_the_streets(nights):
    street_map = data_of(nights[1])["map"]
    east, north = (np.frombuffer(b64decode(street_map[name]["base64"]), "<f4") for name in ("east", "north"))
    streets = nights[1].to_geopandas("segments").get_coordinates()
    assert np.allclose(np.column_stack([east, north]) + street_map["origin"], streets, rtol=0, atol=1e-7)


def test_the_first_road_holds_a_segment_of_rank_one(nights):
    ranked = nights[1].to_pandas("critical_links").merge(nights[1].to_pandas("segments"), on="segment_id")
    first = ranked[ranked["rank"] == 1].sort_values("loss_alone").iloc[-1]
    assert f"Loss alone {first['name']} {first['slot']} 1 {first['loss_alone']:.2%}" in text_of(nights[1])


def test_figures_agree_with_the_stages(nights):
    facts, text = nights[1].facts, text_of(nights[1])
    assert f"All trips {facts['eta']['predicted_trips']} {facts['eta']['test_mape']:.1%}" in text
    assert f"flow {facts['forecast']['backtest_wape']:.1%} {facts['forecast']['naive_wape']:.1%}" in text
    assert "This report leaves out" not in text


def test_a_simulated_city_says_so_and_a_new_street_is_noticed(nights):
    assert "These inputs describe no real city: network." in text_of(nights[0])
    assert "This is the first run" in text_of(nights[0])
    assert "The network gained 1 segment and lost 0." in text_of(nights[1])


@pytest.mark.parametrize("hours", [2, 24 * 30])
def test_forecasts_are_drawn_on_the_local_clock_with_or_without_a_backtest(tmp_path, hours):
    times = pd.date_range("2024-06-01", periods=hours, freq="h", tz=UTC)
    pd.DataFrame({"station_id": "a", "time": times, "flow": 50 + times.hour}).to_csv(tmp_path / "c.csv", index=False)
    config = {"out": str(tmp_path / "out"), "input": {"counts": str(tmp_path / "c.csv")}, "timezone": "Asia/Tokyo"}
    results = run_inline(config | {"tuning.trials": 0, "tuning.max_trees": 10, "forecast.horizon": 2})
    drawn = {series["name"]: series for series in data_of(results)["charts"][0]["views"][0]}
    table = results.to_pandas("forecasts")
    clock = table["time"].dt.tz_convert(ZoneInfo("Asia/Tokyo")).dt.tz_localize(None)
    assert list(pd.to_datetime(drawn["Forecast"]["x"], unit="ms")) == list(clock)
    assert drawn["Forecast"]["y"] == pytest.approx(list(table["forecast"]), rel=1e-4)
    assert ("Actual" in drawn) == bool(len(results.table("forecast_backtest")))
    assert "Simulated" not in text_of(results)

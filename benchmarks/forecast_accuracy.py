"""Forecast errors on the public data sets: python -m benchmarks.forecast_accuracy [monthly] [berlin] [los_loop]"""

import shutil
import sys
from datetime import date

import numpy as np
import pandas as pd

import roadgraph
from benchmarks.harness import DATA, HERE, WORK
from roadgraph.config import load_config
from roadgraph.config.sources import Source
from roadgraph.readers.counts import read_counts

LOS_LOOP_STEPS_IN = 12


def run(config, overrides):
    out = WORK / "forecast-accuracy"
    shutil.rmtree(out, ignore_errors=True)
    return roadgraph.run(load_config(config, {"out": str(out), **overrides}), ["forecast"])


def report(name, rows):
    line = f"{name}: {rows.station_id.nunique()} series, {len(rows):,} values"
    for method in ("forecast", "seasonal_naive"):
        error = (rows[method] - rows.actual).abs().astype(float)
        mape, wape = (error / rows.actual)[rows.actual > 0].mean(), error.sum() / rows.actual.sum()
        line += f"; {method} MAPE {mape:.2%}, WAPE {wape:.2%}, RMSE {np.sqrt((error**2).mean()):.3f}"
    print(f"{line}; coverage {rows.actual.between(rows.lower, rows.upper).mean():.1%}", flush=True)


def vienna(vehicles):
    columns = {"station_id": "ZNR", "time": ["JAHR", "MONAT"]}
    where = {"RINAME": "Gesamt", "FZTYP": vehicles}
    source = Source(path=str(DATA / "vienna/dauerzaehlstellen.csv.gz"), columns=columns, where=where)
    return read_counts(source, "UTC").table.to_pandas().rename(columns={"DTVMS": "actual"})


def airports():
    flights = pd.read_csv(DATA / "us_air/edges.csv.gz").groupby(["source", "month"], as_index=False).flights.sum()
    flights = flights.set_axis(["station_id", "time", "actual"], axis=1)
    return flights.assign(time=pd.to_datetime(flights.time, utc=True)).query("actual > 100")


def year_ahead(name, counts, first_year, year, holidays):
    """Score the published forecast of `year`, from a file that ends before it, on the series with no gap."""
    counts = counts[counts.time.dt.year.between(first_year, year) & (counts.actual > 0)]
    counts = counts[counts.groupby("station_id").time.transform("size") == 12 * (year - first_year + 1)]
    counts, path = counts[["station_id", "time", "actual"]], WORK / "monthly.parquet"
    counts[counts.time.dt.year < year].to_parquet(path, index=False)
    settings = {"input.counts": str(path), "date": date(year - 1, 12, 31), "forecast.holidays": holidays}
    naive = counts.assign(time=counts.time + pd.DateOffset(years=1)).rename(columns={"actual": "seasonal_naive"})
    report(name, run(None, settings).table("forecasts").to_pandas().merge(counts).merge(naive))


def monthly():
    all_vehicles, trucks = vienna("Kfz"), vienna("LkwÄ")
    year_ahead("Vienna 2019", all_vehicles, 2016, 2019, "AT")
    year_ahead("Vienna 2019, no holidays", all_vehicles, 2016, 2019, "none")
    year_ahead("Vienna trucks 2019", trucks, 2016, 2019, "AT")
    year_ahead("US airports 2019", airports(), 2016, 2019, "US")
    year_ahead("Vienna 2023", all_vehicles, 2016, 2023, "AT")
    year_ahead("Vienna trucks 2023", trucks, 2016, 2023, "AT")


def berlin():
    report("Berlin", run(HERE.parent / "conf/berlin.toml", {}).table("forecast_backtest").to_pandas())


def los_loop():
    """The usual protocol's windows lie wholly in the last fifth: 12 steps in, then the horizon."""
    for horizon in (3, 12):
        rows = run(HERE.parent / "conf/los_loop.toml", {"forecast.horizon": horizon}).table("forecast_backtest")
        rows = rows.to_pandas()
        origins = np.sort(rows.origin.unique())[LOS_LOOP_STEPS_IN:-horizon]
        report(f"Los-loop, H = {horizon}", rows[rows.origin.isin(origins)])


if __name__ == "__main__":
    WORK.mkdir(parents=True, exist_ok=True)
    for benchmark in (monthly, berlin, los_loop):
        if benchmark.__name__ in sys.argv or len(sys.argv) == 1:
            benchmark()

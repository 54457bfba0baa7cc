"""A day ahead for many hourly series, beside mlforecast: python -m benchmarks.forecast_speed [SERIES] [--prepare]"""

import shutil
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import roadgraph
from benchmarks.harness import HERE, ROADGRAPH, WORK, measure, peer_python

DAYS, ROWS, TREES = 90, 500_000, 300


def hourly_counts(series):
    """Return a file of `DAYS` days, and the day after them: two rush hours, quiet weekends, a drifting level."""
    random, hours = np.random.default_rng(0), np.arange((DAYS + 1) * 24)
    rush = [np.exp(-(((hours % 24 - peak) / 3) ** 2)) * np.where(hours // 24 % 7 < 5, 1, 0.5) for peak in (8, 17)]
    shape = 0.1 + random.uniform(0.3, 1, (series, 2)) @ rush
    level = np.exp(random.normal(6, 0.7, (series, 1)) + random.normal(0, 0.02, (series, DAYS + 1)).cumsum(axis=1))
    flow, path = random.poisson(shape * level.repeat(24, axis=1)).astype(np.float32), WORK / f"hourly-{series}.parquet"
    if not path.exists():
        ids = pa.array([f"S{number:06d}" for number in range(series)]).take(np.arange(series).repeat(DAYS * 24))
        times = np.tile(np.datetime64("2024-01-01", "us") + hours[:-24].astype("m8[h]"), series)
        pq.write_table(pa.table({"station_id": ids, "time": times, "flow": flow[:, :-24].ravel()}), path)
    return path, flow[:, -24:].ravel()


def main(series):
    WORK.mkdir(parents=True, exist_ok=True)
    counts, actual = hourly_counts(series)
    python = peer_python("mlforecast", "mlforecast", "xgboost-cpu", "pyarrow")
    if "--prepare" in sys.argv:
        return
    out, peer_out = WORK / "forecast-speed", WORK / "mlforecast.parquet"
    shutil.rmtree(out, ignore_errors=True)
    settings = ("tuning.trials=0", f"tuning.max_trees={TREES}", f"forecast.max_rows={ROWS}")
    ours = measure(*ROADGRAPH, "forecast", "--counts", counts, "--out", out, *(f"--set={text}" for text in settings))
    report("roadgraph", ours, roadgraph.open(out).table("forecasts"), actual)
    peer = measure(python, HERE / "forecast_peer.py", counts, peer_out, ROWS, TREES)
    report("mlforecast", peer, pq.read_table(peer_out), actual)


def report(name, measured, table, actual):
    wape = np.abs(table["forecast"].to_numpy() - actual).sum() / actual.sum()
    print(f"{name}: {measured.seconds:.1f} s, {measured.peak_gb:.1f} GB, WAPE of the next day {wape:.2%}", flush=True)


if __name__ == "__main__":
    main(int(next((word for word in sys.argv[1:] if word.isdigit()), 10_000)))

"""Made-up counts, and a quick way to forecast them."""

import numpy as np
import pandas as pd

from tests.support import run_inline

QUICK = {"tuning.trials": 2, "tuning.max_trees": 20}


def daily_wave(times):
    hour = times.hour + times.minute / 60
    return np.asarray((1.2 + np.sin((hour - 9) / 24 * 2 * np.pi)) * np.where(times.weekday < 5, 1, 0.6))


def counts(start="2024-02-05", periods=28 * 24, freq="h", stations=4, timezone="UTC", noise=0.1, shape=daily_wave):
    times, random = pd.date_range(start, periods=periods, freq=freq, tz=timezone), np.random.default_rng(0)
    flows = (100 * (n + 1) * shape(times) * np.exp(random.normal(0, noise, periods)) for n in range(stations))
    frames = (pd.DataFrame({"station_id": f"0{n}", "time": times, "flow": flow}) for n, flow in enumerate(flows))
    return pd.concat(frames, ignore_index=True)


def forecast(frame, folder, **settings):
    """Settings are dotted keys with `__` for the dot."""
    folder.mkdir(exist_ok=True)
    frame.to_parquet(folder / "counts.parquet", index=False)
    config = {"out": str(folder / "out"), "input.counts": str(folder / "counts.parquet"), **QUICK}
    return run_inline(config | {key.replace("__", "."): value for key, value in settings.items()}, ["forecast"])


def frame(results, table="forecasts"):
    return results.table(table).to_pandas()

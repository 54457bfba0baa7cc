"""The mlforecast side of benchmarks.forecast_speed: python forecast_peer.py COUNTS OUT ROWS TREES"""

import sys

import numpy as np
import pandas as pd
from mlforecast import MLForecast
from mlforecast.lag_transforms import (
    ExponentiallyWeightedMean,
    RollingMean,
    SeasonalRollingMax,
    SeasonalRollingMean,
    SeasonalRollingMin,
    SeasonalRollingQuantile,
)
from xgboost import XGBRegressor

counts, out, rows, trees = sys.argv[1:]
names = {"station_id": "unique_id", "time": "ds", "flow": "y"}
series = pd.read_parquet(counts, columns=list(names), read_dictionary=["station_id"]).rename(columns=names)
settings = {"max_depth": 7, "min_child_weight": 30, "colsample_bytree": 0.5, "learning_rate": 0.08, "max_bin": 64}
# The nearest that mlforecast has to our lags, running levels, profiles and seasonal medians.
transforms = {
    1: [*(ExponentiallyWeightedMean(rate) for rate in (0.37, 0.25, 0.11, 0.04, 0.01, 0.003)), RollingMean(24)],
    24: [
        *(SeasonalRollingQuantile(0.5, 24, days, min_samples=1) for days in (3, 5, 7, 12)),
        *(kind(24, 5, min_samples=1) for kind in (SeasonalRollingMin, SeasonalRollingMax)),
        SeasonalRollingMean(24, 10, min_samples=1),
    ],
    168: [
        *(SeasonalRollingQuantile(0.5, 168, weeks, min_samples=1) for weeks in (5, 10)),
        SeasonalRollingMean(168, 7, min_samples=1),
    ],
}
forecaster = MLForecast(
    XGBRegressor(n_estimators=int(trees), **settings),
    freq="h",
    lags=[1, 2, 3, 4, 7, 23, 24, 25, 48, 72, 167, 168],
    lag_transforms=transforms,
    date_features=["hour", "dayofweek"],
    num_threads=2,
)
features, target = forecaster.preprocess(series, dropna=False, return_X_y=True)
sample = np.sort(np.random.default_rng(0).choice(len(target), min(int(rows), len(target)), replace=False))
forecaster.fit_models(features.iloc[sample], target[sample])
del features
forecaster.predict(24).rename(columns={"XGBRegressor": "forecast"}).to_parquet(out)

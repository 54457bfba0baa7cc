"""The `[forecast]` section."""

from datetime import datetime
from typing import Literal

from pydantic import Field, NonNegativeFloat

from roadgraph.config.base import Section


class ForecastSettings(Section):
    """Forecasts of counts and speeds. Lengths of time are in steps of the data."""

    source: Literal["counts", "traffic"] = "counts"
    """The stations of `input.counts`, or the segments of `traffic_state`, which needs `traffic.days = "dated"`."""
    horizon: int | None = Field(default=None, ge=1, le=10_000)
    """Steps to forecast. By default a day of steps shorter than a day, 14 days, or a year of longer steps."""
    measures: list[str] | None = Field(default=None, min_length=1)
    """The columns to forecast, each with a model of its own. By default, every numeric one."""
    test_from: datetime | None = None
    """The first time that the backtest forecasts. Nothing from then on is used to tune or train its model."""
    backtests: int | None = Field(default=None, ge=1)
    """Origins in the backtest, without `test_from`. By default up to 28, within the last fifth of the data."""
    stride: int | None = Field(default=None, ge=1)
    """Steps between the backtest's origins. By default, the horizon."""
    baselines: list[Literal["random_forest", "untuned_xgboost"]] = Field(default_factory=list)
    """Further methods to backtest. The seasonal naive forecast is always shown."""
    loss: Literal["auto", "absolute", "squared"] = "auto"
    """`absolute` forecasts the median and `squared` the mean. `auto` is `squared` for steps under an hour."""
    features: Literal["full", "paper"] = "full"
    """`paper` uses only each measure's value at the same point of the three seasons before."""
    max_correlation: float = Field(default=0.99, gt=0, le=1)
    """A feature that correlates more than this with an earlier one is dropped."""
    holidays: str = "auto"
    """Whose public holidays apply, such as `AT` or `DE-BE`, or `none`. `auto` is the country of `timezone`."""
    interval: float = Field(default=0.8, gt=0, lt=1)
    """The share of values that should fall between `lower` and `upper`."""
    dead_after_hours: float = Field(default=24, ge=0)
    """Zeros that last this long, where there was traffic a season before, count as missing. 0 keeps all zeros."""
    pcu: dict[str, str | NonNegativeFloat] = Field(default_factory=dict)
    """Columns that add up to the measure `pcu`, each with its factor or its class: `car`, `bus`, `small_truck`,
    `medium_truck`, `large_truck`, `extra_large_truck` or `container`. Columns named after a class need no entry."""
    capacity: float | None = Field(default=None, gt=0)
    """Passenger-car units that a station can carry, in the counts' unit. Adds the measure `volume_ratio`."""
    snap_radius_m: float = Field(default=100, gt=0)
    """How far from a segment a station may lie and still be placed on it."""
    max_rows: int = Field(default=500_000, ge=1000)
    """A model trains on about this many rows before the backtest, drawn evenly from all series and horizons."""
    rows_per_worker: int = Field(default=4_000_000, ge=100)
    """More rows than this train with XGBoost's Spark estimator, on one worker for each such share."""

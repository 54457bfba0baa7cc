"""Features for steps of a week or longer: a level times a seasonal index that borrows from all the series.

A few years are too little for a running estimate, so the index is fitted anew at each origin, on logarithms.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from roadgraph.arrays import BoolArray, Float32Array
from roadgraph.forecast.calendar import Calendar
from roadgraph.forecast.rows import Features, Numbers, Rows, first_known, median
from roadgraph.forecast.smoothing import smooth, step_chain

YEARS = 5
LEVEL_YEARS = (1 / 12, 1 / 4, 1 / 2, 1)
PRESENT_KEPT_A_YEAR = 0.03
SHARE_OF_GROWTH_KEPT = 0.4
WORKING_DAY_PENALTY = 0.003


class Outlook(NamedTuple):
    """Logarithms, each [series, steps ahead] or broadcast to that."""

    base: Numbers
    noise: Numbers
    columns: dict[str, Numbers]


class YearlyFeatures:
    def __init__(self, values: Float32Array, calendar: Calendar, allowed: BoolArray, horizon: int) -> None:
        self.values, self.calendar, self.allowed, self.horizon = values, calendar, allowed, horizon
        self.mean = np.maximum(smooth(values, step_chain(values.shape[1]), 0.5 / calendar.season), 1e-6)

    def __call__(self, rows: Rows) -> Features:
        found: dict[str, Float32Array] = {}
        for origin in np.unique(rows.origin) if len(rows.origin) else [0]:
            chosen, outlook = np.flatnonzero(rows.origin == origin), self._outlook(origin)
            place = rows.series[chosen], rows.target[chosen] - origin - 1
            for name, column in {"base": outlook.base, "noise": outlook.noise, **outlook.columns}.items():
                flat = found.setdefault(name, np.empty(len(rows.origin), np.float32))
                flat[chosen] = np.broadcast_to(column, outlook.base.shape)[place]
        mean = self.mean[rows.series, rows.origin]
        scale = np.exp(found.pop("base"))
        found["steps_ahead"] = (rows.target - rows.origin).astype(np.float32)
        found["mean"] = mean
        return Features(found, np.maximum(scale - 0.01 * mean, 0), scale, scale * found["noise"])

    def _outlook(self, origin: int) -> Outlook:
        season, start = self.calendar.season, max(0, origin + 1 - YEARS * self.calendar.season)
        logs = np.log(self.values[:, start : origin + 1].astype(float) + 0.01 * self.mean[:, origin, None])
        known, years_ahead = logs.shape[1], np.arange(1, self.horizon + 1) / season
        common = _common_movement(logs)
        working = self.calendar.working_share[start : origin + 1 + self.horizon].astype(float)
        common_index, growth = _common_index(common, working, season)
        own_index = _own_index(logs - common, season)[:, np.arange(len(working)) % season]
        own_level, common_level = logs - common - own_index[:, :known], common - common_index[:known]
        levels = [_recent(own_level, round(years * season)) for years in LEVEL_YEARS]
        city = np.mean([_recent(common_level[None], round(years * season)) for years in (1 / 4, 1)])
        level = np.mean(levels, axis=0)
        present = _recent(own_level, 2) - level
        index = common_index[known:] + own_index[:, known:]
        base = level + city + index + present * PRESENT_KEPT_A_YEAR**years_ahead
        base = base + SHARE_OF_GROWTH_KEPT * growth * (np.minimum(years_ahead, 2) + 0.25)
        base = first_known(base, np.log(1.01 * self.mean[:, origin, None]) + index)
        wobble = np.abs(own_level - _rolling_median(own_level, season))
        noise = _mean(wobble[:, -2 * season :], axis=1)[:, None]
        columns = {
            "own_index": own_index[:, known:],
            "present": present,
            **{
                f"level_of_{round(12 * years)}_months": at - level
                for years, at in zip(LEVEL_YEARS, levels, strict=True)
            },
            "level_of_24_months": _recent(own_level, 2 * season) - level,
            "neighbours_present": self._over_neighbours(present),
        }
        for back in (1, 2, 3):
            step = known + np.arange(self.horizon) % season - back * season
            columns[f"{back}_years_before"] = np.where(step >= 0, own_level[:, np.maximum(step, 0)], np.nan) - level
        typical = np.nan_to_num(median(noise[:, 0]), nan=0.1)
        return Outlook(base, 0.7 * first_known(noise, typical) + 0.3 * typical + 0.005, columns)

    def _over_neighbours(self, values: Numbers) -> Numbers:
        means, counts = np.full_like(values, np.nan), self.allowed @ np.isfinite(values).astype(float)
        means[: len(counts)] = self.allowed @ np.nan_to_num(values) / np.where(counts > 0, counts, np.nan)
        return means


def _common_movement(logs: Numbers) -> Numbers:
    """Return what the series share at each step, by median polish."""
    common = median(logs - median(logs)[:, None], axis=0)
    return common + _mean(np.clip(logs - median(logs - common)[:, None] - common, -0.05, 0.05), axis=0)


def _common_index(common: Numbers, working: Numbers, season: int) -> tuple[Numbers, float]:
    """Return the season's and the working days' effect on each past and coming step, and the growth a year.

    The fit is reweighted against outliers and allows for shifts of level, so that a lockdown does not become a season.
    """
    known, observed = len(common), np.isfinite(common)
    if observed.sum() < season:
        return np.zeros(len(working)), 0.0
    design = np.column_stack([np.eye(season)[np.arange(len(working)) % season], working - working[:known].mean()])
    penalty = np.diag([1e-6] * season + [WORKING_DAY_PENALTY])
    yearly_changes = common[season:] - common[:-season]
    growth = float(np.nan_to_num(median(yearly_changes[-3 * season :]))) if known > 1.5 * season else 0.0
    level = growth * np.arange(known) / season
    weights = observed.astype(float)
    for _ in range(4):
        seasonal = np.nan_to_num(common - level - _mean(common - level, axis=0))
        weighted = design[:known].T * weights
        index = design @ np.linalg.solve(weighted @ design[:known] + penalty, weighted @ seasonal)
        level = _rolling_median((common - index[:known])[None], season)[0]
        residual = np.nan_to_num(common - level - index[:known])
        weights = observed / (1 + (residual / (4 * np.median(np.abs(residual)) + 0.01)) ** 2)
    return index - index[:season].mean(), growth


def _own_index(logs: Numbers, season: int) -> Numbers:
    """Return each series' own seasonal pattern [series, season], shrunk as far as its years disagree."""
    around_level = logs - _rolling_median(logs, 2 * season)
    padded = np.pad(around_level, ((0, 0), (0, -logs.shape[1] % season)), constant_values=np.nan)
    by_year = padded.reshape(len(logs), -1, season)
    pattern, years = median(by_year, axis=1), np.isfinite(by_year).sum(axis=1)
    limit = 3 * median(np.abs(around_level))[:, None] + 1e-3
    later, earlier = (np.clip(part, -limit, limit) for part in (around_level[:, season:], around_level[:, :-season]))
    repeats = _mean(later * earlier, axis=1) / (_mean((later**2 + earlier**2) / 2, axis=1) + 1e-12)
    typical = np.nan_to_num(_mean(repeats, axis=0), nan=0.4)
    reliability = np.clip((first_known(repeats, typical) + typical) / 2, 0.01, 0.99)[:, None]
    scatter = _mean(np.abs(by_year - pattern[:, None]), axis=1)
    agreement = 0.5 + 0.5 * pattern**2 / (pattern**2 + scatter**2 + 1e-12)
    return np.nan_to_num(pattern * agreement * years * reliability / (1 + (years - 1) * reliability))


def _recent(logs: Numbers, steps: int) -> Numbers:
    """Return the median of each series' last `steps` known values [series, 1]."""
    from_end = np.cumsum(np.isfinite(logs)[:, ::-1], axis=1)[:, ::-1]
    return median(np.where(from_end <= max(steps, 1), logs, np.nan))[:, None]


def _rolling_median(logs: Numbers, steps: int) -> Numbers:
    reach = max(1, (steps - 1) // 2)
    padded = np.pad(logs, ((0, 0), (reach, reach)), constant_values=np.nan)
    return median(sliding_window_view(padded, 2 * reach + 1, axis=1))


def _mean(values: Numbers, axis: int) -> Numbers:
    known = np.isfinite(values).sum(axis)
    return np.nansum(values, axis) / np.where(known > 0, known, np.nan)

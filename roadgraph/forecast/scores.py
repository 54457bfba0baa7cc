"""The errors of a backtest."""

import numpy as np

from roadgraph.forecast.rows import Numbers


def scores(actual: Numbers, forecast: Numbers, group: Numbers, groups: int) -> dict[str, Numbers]:
    """Return each group's errors, NaN where one is undefined. MAPE and WAPE are fractions; MAPE leaves out zeros."""

    def total(values: Numbers) -> Numbers:
        return np.bincount(group, values, groups)

    truth = actual.astype(np.float64)
    error, rows, is_positive = np.abs(forecast - truth), np.bincount(group, minlength=groups), truth > 0
    absolute, squared, traffic = total(error), total(error**2), total(truth)
    return {
        "mae": ratio(absolute, rows),
        "rmse": np.sqrt(ratio(squared, rows)),
        "mape": ratio(total(is_positive * error / np.where(is_positive, truth, 1)), total(is_positive)),
        "wape": ratio(absolute, traffic),
        "r2": 1 - ratio(squared, total((truth - ratio(traffic, rows)[group]) ** 2)),
    }


def ratio(above: Numbers, below: Numbers) -> Numbers:
    return above / np.where(below > 0, below, np.nan)

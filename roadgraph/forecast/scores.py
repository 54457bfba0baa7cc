"""The errors of a backtest."""

import numpy as np

from roadgraph.arrays import Float32Array, Float64Array, Int32Array


def scores(actual: Float32Array, forecast: Float32Array, group: Int32Array, groups: int) -> dict[str, Float64Array]:
    """Return each group's errors, NaN where one is undefined. MAPE and WAPE are fractions; MAPE leaves out zeros."""

    def total(values: Float64Array) -> Float64Array:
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


def ratio(above: Float64Array, below: Float64Array | Int32Array) -> Float64Array:
    return above / np.where(below > 0, below, np.nan)

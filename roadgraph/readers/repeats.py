"""Rows that claim the same place in a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roadgraph.arrays import BoolArray, Int64Array


def changes(values: NDArray[Any]) -> BoolArray:
    """Mark the first entry, and each that differs from the one before. NaN equals NaN."""
    changed = np.ones(len(values), np.bool_)
    changed[1:] = (values[1:] != values[:-1]) & ~(np.isnan(values[1:]) & np.isnan(values[:-1]))
    return changed


def order_rows(place: Sequence[Int64Array], content: Sequence[NDArray[Any]]) -> tuple[Int64Array, BoolArray]:
    """Return the rows in the order of `place`, with one of each that repeats, and the mask of those that clash."""
    order = np.argsort(place[0], kind="stable")
    clashing, rises = np.zeros(len(order), np.bool_), np.False_
    for step in (np.diff(values[order]) for values in reversed(place)):
        rises = (step > 0) | ((step == 0) & rises)
    if rises.all():  # as most files are written
        return order, clashing
    order = np.lexsort(place[::-1])
    is_new = np.any([changes(values[order]) for values in place], axis=0)
    differs = np.any([changes(values[order]) for values in content], axis=0) & ~is_new
    group = np.cumsum(is_new)
    clashing[order] = np.isin(group, group[differs])
    return order[is_new & ~clashing[order]], clashing

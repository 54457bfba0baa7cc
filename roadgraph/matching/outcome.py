"""What became of some trips: their pieces, the stretches that no piece covers, and a record of each trip."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from roadgraph.arrays import Int64Array, offsets_of
from roadgraph.network.routes import Routes, join_routes, take_runs

REASONS = ("off the network", "gap in the fixes", "no legal route", "outlier", "did not move", "too few usable fixes")
OFF_NETWORK, GAP, NO_ROUTE, OUTLIER, STANDING, TOO_FEW = range(len(REASONS))

# Times are seconds since the epoch. NaN stands for whatever a routes file does not tell.
FAILURE = np.dtype([("trip", np.int64), ("reason", np.int64), ("start", np.float64), ("end", np.float64)])
SCORE = np.dtype(
    [(name, np.float64) for name in ("depart", "duration_s", "fixes", "max_gap_s", "max_offset_m", "confidence")]
)


class Outcome(NamedTuple):
    """Pieces and failures are in the order of their trips, and of time."""

    routes: Routes
    trip: Int64Array
    """Of each piece."""
    failures: NDArray[Any]
    scores: NDArray[Any]
    """One for each trip."""

    def take(self, trips: Int64Array) -> "Outcome":
        pieces, trip = self._rows_of(trips, self.trip)
        failed, failed_trip = self._rows_of(trips, self.failures["trip"])
        failures = self.failures[failed]
        failures["trip"] = failed_trip
        return Outcome(self.routes.take(pieces), trip, failures, self.scores[trips])

    def _rows_of(self, trips: Int64Array, owner: Int64Array) -> tuple[Int64Array, Int64Array]:
        offsets, rows = take_runs(offsets_of(np.bincount(owner, minlength=len(self.scores))), trips)
        return rows, np.repeat(np.arange(len(trips)), np.diff(offsets))


def join_outcomes(parts: Sequence[Outcome]) -> Outcome:
    firsts = offsets_of(np.array([len(part.scores) for part in parts]))[:-1]
    failures = np.concatenate([part.failures for part in parts])
    failures["trip"] += np.repeat(firsts, [len(part.failures) for part in parts])
    trip = np.concatenate([part.trip + first for part, first in zip(parts, firsts, strict=True)])
    scores = np.concatenate([part.scores for part in parts])
    return Outcome(join_routes([part.routes for part in parts]), trip, failures, scores)

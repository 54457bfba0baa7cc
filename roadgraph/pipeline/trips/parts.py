"""One part of the `routes` stage's output: how it is written, read back and counted."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from roadgraph.arrays import UInt64Array
from roadgraph.matching.outcome import REASONS, Outcome
from roadgraph.matching.tables import failures_table, routes_table, trips_table
from roadgraph.pipeline.store.files import StageOutput, Writer
from roadgraph.pipeline.trips.stored import load_routes
from roadgraph.traffic.days import count_by_day

TABLES = ("routes", "trips", "match_failures")
# Times and distances repeat too seldom for a dictionary.
ROUTES_OPTIONS = {"use_dictionary": ["trip_id", "piece", "position", "segment_id"], "write_statistics": ["enter_time"]}


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    failures: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    trips_by_day: Counter[str] = field(default_factory=Counter)
    times: list[float] = field(default_factory=list)
    """Each part's first and last."""

    def add_part(self, output: StageOutput, part: int, zone: str) -> None:
        stored = output.arrays(f"routes-{part}", ["offsets", "trip", "failures", "scores"])
        scores, matched = stored["scores"], np.unique(stored["trip"])
        whole = np.setdiff1d(matched, stored["failures"]["trip"])
        self.counts.update(trips=len(scores), matched_trips=len(matched), whole_trips=len(whole))
        self.counts.update(fixes=int(np.nansum(scores["fixes"])), rows=int(stored["offsets"][-1]))
        self.failures.update(REASONS[reason] for reason in stored["failures"]["reason"].tolist())
        depart = scores["depart"][matched]
        self.trips_by_day.update(count_by_day(depart, zone))
        if not np.isnan(depart).all():
            arrive = depart + np.nan_to_num(scores["duration_s"][matched])
            self.times += [float(np.nanmin(depart)), float(np.nanmax(arrive))]

    def add(self, other: "Tally") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)


def write_part(
    out: Writer,
    part: int,
    outcome: Outcome,
    trip_id: pa.Array,
    segment_ids: pa.Array,
    occupied: pa.Array,
    digests: UInt64Array,
) -> None:
    out.table("routes", routes_table(outcome, segment_ids), part, **ROUTES_OPTIONS)
    out.table("trips", trips_table(outcome, trip_id, occupied), part)
    out.table("match_failures", failures_table(outcome.failures, outcome.trip, trip_id), part)
    numbers: dict[str, np.ndarray] = {
        "segment": outcome.routes.segment,
        "offsets": outcome.routes.offsets,
        "trip": outcome.trip,
    }
    out.arrays(f"routes-{part}", numbers | {"failures": outcome.failures, "scores": outcome.scores, "digests": digests})


def keep_part(out: Writer, earlier: StageOutput, part: int) -> None:
    """List an earlier run's files as this one's."""
    for name in (*(f"{table}/{part:05d}" for table in TABLES), f"_data/routes-{part}"):
        out.files[name] = earlier.files[name]


def load_outcome(output: StageOutput, part: int) -> Outcome:
    return Outcome(load_routes(output, part), **output.arrays(f"routes-{part}", ["trip", "failures", "scores"]))

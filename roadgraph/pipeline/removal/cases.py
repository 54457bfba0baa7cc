"""Features and outcomes of all past periods, computed side by side. Its tasks import no XGBoost."""

from collections.abc import Sequence
from functools import partial

from roadgraph.pipeline.context import Context
from roadgraph.pipeline.removal.stored import batches, load_series, load_timeline, stored_snapshots
from roadgraph.pipeline.store.files import StageOutput, Writer
from roadgraph.removal.cases import Cases, join_cases, period_cases
from roadgraph.removal.features import Feature

EDGES_A_TASK = 110_000


def gather_cases(context: Context, which: str) -> tuple[list[Feature], Cases]:
    snapshots = stored_snapshots(context)
    periods = load_timeline(snapshots).labelled
    share = min(context.config.removal.max_rows / sum(snapshots.facts["edges"][period] for period in periods), 1)
    tasks = batches(snapshots, periods, EDGES_A_TASK)
    described, *_ = context.map(partial(_describe, snapshots, which, share, context.config.seed), tasks, "features")
    written = context.written()
    context.discard("cases/")
    return described, join_cases([Cases(**written.arrays(f"cases/{task[0]}")) for task in tasks])


def _describe(
    snapshots: StageOutput, which: str, share: float, seed: int, out: Writer, periods: Sequence[int]
) -> list[Feature]:
    series = load_series(snapshots)
    described, cases = zip(*(period_cases(series, period, which, share, seed) for period in periods), strict=True)
    out.arrays(f"cases/{periods[0]}", join_cases(cases)._asdict())
    return described[0]

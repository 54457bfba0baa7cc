"""Progress lines, through the `roadgraph` logger."""

from __future__ import annotations

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark import SparkContext

log = logging.getLogger("roadgraph")
INTERVAL_S = 5
QUIET_S = 4


@contextmanager
def announcing(stage: str) -> Iterator[None]:
    """Log a stage's start and end. Away from a terminal, a quick stage is silent, so an error stands alone."""
    started, quiet_s = time.perf_counter(), 0 if sys.stderr.isatty() else QUIET_S
    announcement = threading.Timer(quiet_s, log.info, ("%s ...", stage))
    announcement.daemon = True
    announcement.start()
    try:
        yield
    finally:
        announcement.cancel()
    if (seconds := time.perf_counter() - started) > QUIET_S:
        log.info("%s: done in %.1f s", stage, seconds)


@contextmanager
def watch_tasks(spark: SparkContext, label: str) -> Iterator[None]:
    """While the block runs, log every few seconds how many Spark tasks are done."""
    finished = threading.Event()

    def watch() -> None:
        tracker, shown = spark.statusTracker(), None
        while not finished.wait(INTERVAL_S):
            stages = filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds()))
            counts = [(stage.numCompletedTasks, stage.numTasks) for stage in stages]
            if counts and counts[0] != shown:
                shown = counts[0]
                log.info("  %s: %d of %d tasks", label or "working", *shown)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()

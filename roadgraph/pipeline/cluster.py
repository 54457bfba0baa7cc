"""Spark as stages see it: started in the background, and handed plain functions."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from roadgraph.config.spark import SparkSettings
from roadgraph.errors import RoadgraphError
from roadgraph.pipeline.progress import watch_tasks
from roadgraph.pipeline.session import start_spark

if TYPE_CHECKING:
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

Item = TypeVar("Item")
Result = TypeVar("Result")


class Cluster:
    def __init__(self, settings: SparkSettings) -> None:
        self.settings = settings
        self._starting: Future[SparkContext] | None = None

    def start(self) -> Future[SparkContext]:
        """Begin starting Spark, and return at once, so that the driver can read its inputs meanwhile."""
        if self._starting is None:
            self._starting = Future()
            # A daemon, so that bad input ends the process without waiting for the JVM.
            threading.Thread(target=_start, args=(self.settings, self._starting), daemon=True).start()
        return self._starting

    @property
    def spark_context(self) -> SparkContext:
        return self.start().result()

    @property
    def sql(self) -> SparkSession:
        """The SQL session. Its first query costs seconds, so only relational work should ask for it."""
        from pyspark.sql import SparkSession

        return SparkSession.getActiveSession() or SparkSession(self.spark_context)

    @property
    def slots(self) -> int:
        """How many tasks run at once. No result may depend on it."""
        return self.spark_context.defaultParallelism

    def map(self, function: Callable[[Item], Result], items: Iterable[Item], label: str = "") -> list[Result]:
        """Call `function` in one task for each item, and return the results in order."""
        items = list(items)
        if not items:
            return []
        tasks = self.spark_context.parallelize(items, len(items)).map(partial(_catch_user_error, function))
        with watch_tasks(self.spark_context, label):
            results = tasks.collect()
        for result in results:
            if isinstance(result, RoadgraphError):
                raise result
        return results


def _start(settings: SparkSettings, started: Future[SparkContext]) -> None:
    try:
        spark = start_spark(settings)
    except BaseException as error:
        started.set_exception(error)
        return
    started.set_result(spark)
    with suppress(Exception):  # a real task will meet the same fault, and report it
        spark.parallelize([0], 1).map(abs).collect()  # starts the Python workers


def _catch_user_error(function: Callable[[Item], Result], item: Item) -> Result | RoadgraphError:
    """Carry a user's error home as a value: Spark would retry it, then bury it in a Java stack trace."""
    try:
        return function(item)
    except RoadgraphError as error:
        return error

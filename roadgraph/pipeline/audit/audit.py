"""The `audit` stage: islands, traps, PageRank and triangles of the turn graph."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession

from roadgraph.nightly.audit import Measures, audit_tables
from roadgraph.pipeline.audit.frames import turn_frame
from roadgraph.pipeline.cluster import explaining_failures
from roadgraph.pipeline.context import Context
from roadgraph.pipeline.network.stored import load_network, load_segment_ids
from roadgraph.pipeline.progress import watch_tasks

PAGERANK_ROUNDS = 20
ROUND_SETTINGS = {
    "spark.sql.execution.arrow.localRelationThreshold": "0",  # or each round's plan would carry all the rows
    "spark.sql.execution.arrow.maxRecordsPerBatch": "500000",  # a batch becomes a task in every round
}


def run(context: Context) -> None:
    network, spark = load_network(context.upstream["network"]), context.cluster.sql
    with _settings(spark, ROUND_SETTINGS), watch_tasks(spark.sparkContext, "audit"), explaining_failures():
        graph = turn_frame(spark, network.turns)
        components = graph.connectedComponents("two_phase", broadcastThreshold=-1, use_local_checkpoints=True)
        measures = Measures(
            _by_segment(components, "component"),
            _by_segment(graph.pageRank(maxIter=PAGERANK_ROUNDS).vertices, "pagerank"),
            _by_segment(graph.triangleCount(StorageLevel.MEMORY_AND_DISK), "count"),
        )
    segments, islands, facts = audit_tables(network, load_segment_ids(context.upstream["network"]), measures)
    context.out.table("audit", segments)
    context.out.table("islands", islands)
    context.facts.update(facts)


def _by_segment(frame: DataFrame, column: str) -> np.ndarray:
    values = frame.select("id", column).toArrow().sort_by("id")[column]
    frame.unpersist()
    return values.to_numpy()


@contextmanager
def _settings(spark: SparkSession, values: dict[str, str]) -> Iterator[None]:
    """The session may be the caller's own, so its settings are put back."""
    before = {name: spark.conf.get(name) for name in values}
    try:
        for name, value in values.items():
            spark.conf.set(name, value)
        yield
    finally:
        for name, value in before.items():
            spark.conf.set(name, value)

"""The turn graph as a GraphFrame."""

import numpy as np
import pyarrow as pa
from graphframes import GraphFrame
from pyspark.sql import SparkSession

from roadgraph.config.spark import SparkSettings
from roadgraph.network.model import Graph
from roadgraph.pipeline.audit.package import load_graphframes
from roadgraph.pipeline.cluster import Cluster
from roadgraph.pipeline.network.stored import load_network
from roadgraph.pipeline.store.files import StageOutput


def to_graphframe(network: StageOutput, spark: SparkSession | None = None) -> GraphFrame:
    """Return segments as vertices, with `segment_id` as `id` and all columns but the geometry, and turns as edges."""
    segments = network.table("segments").drop_columns("geometry").replace_schema_metadata()
    vertices = segments.rename_columns({"segment_id": "id"})
    return turn_frame(spark or Cluster(SparkSettings()).sql, load_network(network).turns, vertices)


def turn_frame(spark: SparkSession, turns: Graph, vertices: pa.Table | None = None) -> GraphFrame:
    """Without `vertices`, ids are the segments' numbers, which GraphFrames joins much faster than text."""
    load_graphframes(spark)
    if vertices is None:
        vertices = pa.table({"id": np.arange(len(turns.offsets) - 1)})
    edges = pa.table({"src": vertices["id"].take(turns.sources()), "dst": vertices["id"].take(turns.targets)})
    return GraphFrame(spark.createDataFrame(vertices), spark.createDataFrame(edges))

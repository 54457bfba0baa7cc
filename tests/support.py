"""Small networks, and a way to run stages with no JVM."""

import pickle
from itertools import pairwise

import cloudpickle
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import shapely

from roadgraph.config import load_config
from roadgraph.network.build import build_network
from roadgraph.pipeline.cluster import Cluster
from roadgraph.pipeline.runner import run_pipeline
from roadgraph.results import Results
from roadgraph.schema import SEGMENTS

DEGREES_PER_100_M = 100 / 111_195


class InlineCluster(Cluster):
    """Runs tasks in this process, pickled as Spark would pickle them. `sql` still starts a JVM."""

    slots = 2

    def start(self):
        return None

    @property
    def spark_context(self):
        return super().start().result()

    def map(self, function, items, label=""):
        return [pickle.loads(cloudpickle.dumps(function))(item) for item in items]


def run_inline(config, only=None):
    config = load_config(config)
    return Results(run_pipeline(config, only, InlineCluster(config.spark)))


def segments_table(edges, positions=None):
    """One 100 m segment 'u>v' for each (u, v). `positions` maps nodes to (x, y), in blocks of 100 m."""
    nodes = sorted({node for edge in edges for node in edge}, key=str)
    positions = positions or {node: (index % 7, index // 7) for index, node in enumerate(nodes)}
    seen, rows = {}, []
    for u, v in edges:
        seen[u, v] = seen.get((u, v), 0) + 1
        name = f"{u}>{v}" + "'" * (seen[u, v] - 1)
        line = shapely.LineString(np.array([positions[u], positions[v]]) * DEGREES_PER_100_M + (10, 0))
        row = {"segment_id": name, "link_id": name, "from_node": str(u), "to_node": str(v), "geometry": line.wkb}
        rows.append(row | {"length_m": 100.0, "speed_kph": 36.0, "road_class": "residential"})
    return pa.Table.from_pylist(rows, SEGMENTS)


def grid_segments(side):
    """A square grid of two-way streets, with nodes named 'x_y'."""
    positions = {f"{x}_{y}": (x, y) for x in range(side) for y in range(side)}
    streets = [(f"{a}_{c}", f"{b}_{c}") for a, b in pairwise(range(side)) for c in range(side)]
    streets += [(f"{c}_{a}", f"{c}_{b}") for a, b in pairwise(range(side)) for c in range(side)]
    return segments_table(streets + [(v, u) for u, v in streets], positions)


def grid_network(side):
    return build_network(grid_segments(side))


def write_network(segments, path):
    pq.write_table(segments.drop_columns("segment_id"), path)
    return str(path)

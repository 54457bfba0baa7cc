"""How later stages read partitions and vectors."""

import numpy as np

from roadgraph.arrays import Float32Array, Int32Array
from roadgraph.embedding.tables import vector_matrix
from roadgraph.partition.junctions import group_rows
from roadgraph.pipeline.store.files import StageOutput


def load_partition(output: StageOutput) -> Int32Array:
    return output.arrays("labels")["partition"]


def partition_members(partition: Int32Array) -> list[Int32Array]:
    """Return each partition's segments, in the network's order."""
    offsets, segments = group_rows(partition, int(partition.max()) + 1)
    return np.split(segments, offsets[1:-1])


def load_vectors(output: StageOutput) -> Float32Array:
    """Return the `embed` stage's vectors in the network's order. Its table has a part for each partition."""
    partition = load_partition(output)
    vectors = np.empty((len(partition), output.facts["dimensions"]), np.float32)
    for part, segments in enumerate(partition_members(partition)):
        vectors[segments] = vector_matrix(output.table("embeddings", ["vector"], part))
    return vectors

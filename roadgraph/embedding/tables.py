"""The `embeddings` table, to and from a matrix."""

import numpy as np
import pyarrow as pa

from roadgraph.arrays import Float32Array
from roadgraph.network.columns import to_arrow, to_numpy


def embeddings_table(segment_ids: pa.Array, vectors: Float32Array) -> pa.Table:
    column = pa.FixedSizeListArray.from_arrays(to_arrow(vectors.reshape(-1)), vectors.shape[1])
    return pa.Table.from_arrays([segment_ids, column], ["segment_id", "vector"])


def vector_matrix(embeddings: pa.Table) -> Float32Array:
    values = [to_numpy(chunk.flatten(), np.float32) for chunk in embeddings["vector"].chunks]
    return np.concatenate(values).reshape(len(embeddings), -1)

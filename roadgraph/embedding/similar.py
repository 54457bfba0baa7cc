"""Which segments are most like this one."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roadgraph.embedding.tables import vector_matrix
from roadgraph.errors import RoadgraphError


def most_similar(embeddings: pa.Table, segment_id: str, count: int = 10) -> pa.Table:
    """Return the `count` nearest other segments by cosine, nearest first, as `segment_id` and `similarity`."""
    row = pc.index(embeddings["segment_id"], str(segment_id)).as_py()
    if row < 0:
        raise RoadgraphError(f"There is no segment '{segment_id}'. The ids are in the table 'segments'.")
    if count < 1:
        raise RoadgraphError(f"count must be at least 1, not {count}.")
    vectors = vector_matrix(embeddings)
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    cosines = vectors @ vectors[row] / (norms * norms[row])
    nearest = np.argpartition(-cosines, min(count, len(cosines) - 1))[: count + 1]
    nearest = nearest[nearest != row]
    nearest = nearest[np.lexsort((nearest, -cosines[nearest]))][:count]
    return pa.table({"segment_id": embeddings["segment_id"].take(nearest), "similarity": cosines[nearest]})

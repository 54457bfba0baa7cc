"""How far the vectors have moved."""

import numpy as np

from roadgraph.arrays import Float32Array


def centred_cosines(before: Float32Array, after: Float32Array) -> Float32Array:
    """Return the cosine between matching rows, with each side's mean removed: all vectors share a direction."""
    before, after = before - before.mean(axis=0), after - after.mean(axis=0)
    lengths = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1)
    return np.divide((before * after).sum(axis=1), lengths, out=np.ones_like(lengths), where=lengths > 0)

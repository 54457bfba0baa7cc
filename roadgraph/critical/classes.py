"""The published last step: k-means on the vectors, and the three classes ranked by their mean importance."""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import calinski_harabasz_score
from threadpoolctl import threadpool_limits

from roadgraph.arrays import Float32Array, Float64Array, Int64Array

CLASS_COUNT = 3


class Clusters(NamedTuple):
    label: Int64Array
    calinski_harabasz: float

    def mean_importance(self, importance: Float64Array) -> Float64Array:
        """Return, for each segment, the mean importance of its cluster."""
        return (np.bincount(self.label, importance) / np.maximum(np.bincount(self.label), 1))[self.label]


def cluster_vectors(vectors: Float32Array, seed: int) -> Clusters:
    # One thread: with more, the order of its sums, and so the result, would depend on the cores.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        label = KMeans(min(CLASS_COUNT, len(vectors)), n_init=3, random_state=seed).fit_predict(vectors)
    can_score = 1 < len(np.unique(label)) < len(label)
    return Clusters(label.astype(np.int64), float(calinski_harabasz_score(vectors, label)) if can_score else 0.0)

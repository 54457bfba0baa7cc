"""A segment that several patches trained gets the mean of their vectors, weighted by their visits to it."""

import numpy as np
from numpy.typing import NDArray

from roadgraph.arrays import Float32Array
from roadgraph.embedding.train import Trained
from roadgraph.partition.patches import Patch

Shares = NDArray[np.void]


def vector_shares(patch: Patch, trained: Trained) -> Shares:
    """Return the patch's vectors for its own segments and for those of others that its walks came to."""
    rows = np.flatnonzero((patch.depth == 0) | (trained.visits > 0))
    fields = [("segment", "i4"), ("owner", "i4"), ("weight", "f4"), ("vector", "f4", trained.vectors.shape[1:])]
    shares = np.empty(len(rows), fields)
    shares["segment"], shares["owner"] = patch.members[rows], patch.owner[rows]
    shares["weight"], shares["vector"] = trained.visits[rows].clip(min=1), trained.vectors[rows]
    return shares


def average_shares(parcels: list[Shares]) -> Float32Array:
    """Return one partition's vectors in the network's order, from each patch's shares of them."""
    own, *others = sorted(parcels, key=len, reverse=True)  # any longest parcel lists every segment
    vectors, weights = own["vector"].copy(), own["weight"].copy()
    for shares in others:
        rows = np.searchsorted(own["segment"], shares["segment"])
        weights[rows] += shares["weight"]
        vectors[rows] += (shares["vector"] - vectors[rows]) * (shares["weight"] / weights[rows])[:, None]
    return vectors

"""Walks that are the trips themselves."""

import numpy as np
from numpy.typing import NDArray

from roadgraph.arrays import Int32Array, offsets_of
from roadgraph.network.routes import Routes
from roadgraph.partition.patches import Patch
from roadgraph.walks.corpus import Corpus, Training

TOKEN = np.dtype([("segment", "i4"), ("owner", "i4"), ("opens", "?")])
BATCH_TRIPS = 512


def cut_at_borders(routes: Routes, partition: Int32Array, overlap: int) -> NDArray[np.void]:
    """Cut the trips into runs that one partition owns. Each runs on for `overlap` segments, into the owner's patch."""
    owner = partition[routes.segment]
    starts = np.union1d(routes.offsets[:-1], np.flatnonzero(np.diff(owner)) + 1)
    trip_ends = routes.offsets[np.searchsorted(routes.offsets, starts, side="right")]
    lengths = np.minimum(np.append(starts[1:], len(owner)) + overlap, trip_ends) - starts
    offsets = offsets_of(lengths)
    tokens = np.zeros(offsets[-1], TOKEN)
    tokens["segment"] = routes.segment[np.repeat(starts - offsets[:-1], lengths) + np.arange(len(tokens))]
    tokens["owner"] = np.repeat(owner[starts], lengths)
    tokens["opens"][offsets[:-1]] = True
    return tokens


def trip_training(patch: Patch, tokens: NDArray[np.void], seed: int) -> Training:
    local = patch.local(tokens["segment"]).clip(max=len(patch) - 1)
    # A route that jumps may land outside the patch; its run then ends there.
    known = patch.members[local] == tokens["segment"]
    opens = (tokens["opens"] | ~np.roll(known, 1))[known]
    local, bounds = local[known], np.append(np.flatnonzero(opens), len(opens))
    order = np.random.default_rng(seed).permutation(len(bounds) - 1)
    batches = [
        Corpus(local, bounds[batch], bounds[batch + 1])
        for batch in np.array_split(order, 100 + len(order) // BATCH_TRIPS)
    ]
    return Training(batches, batches, 1)

"""Training one patch alone, and joining the patches' vectors."""

from typing import NamedTuple

import numpy as np

from roadgraph.arrays import Float32Array, Int32Array, Int64Array
from roadgraph.config.embedding import EmbeddingSettings
from roadgraph.embedding.simd import aligned_table, blocks_for
from roadgraph.embedding.skipgram import train_batch
from roadgraph.embedding.start import starting_vectors
from roadgraph.partition.patches import Patch
from roadgraph.walks.corpus import Training, count_visits

P = dict(rate=0.025, norm=3.0, shift=6.0, ctx=0.0, power=0.75)


class Trained(NamedTuple):
    vectors: Float32Array
    visits: Int64Array


def train_patch(
    patch: Patch, weights: Float32Array, training: Training, settings: EmbeddingSettings, seed: int
) -> Trained:
    blocks = blocks_for(settings.dimensions)
    words = starting_vectors(patch, weights, settings.dimensions, seed)
    words *= P["norm"]
    contexts = aligned_table(len(patch), blocks)
    contexts[:] = words
    sampled, visits = np.zeros((2, len(patch)), np.int64)
    for corpus in training.sample:
        count_visits(corpus, sampled)
    random = np.random.default_rng([seed, int(patch.key[0])])
    noise = _noise_pool(sampled, random)
    done, total = 0, max(1, sampled.sum() * training.scale)
    for corpus in training.batches:
        count_visits(corpus, visits)
        rate = P["rate"] * max(0.01, 1 - done / total)
        stream = random.integers(2**64, dtype=np.uint64)
        train_batch(
            words, contexts, blocks, corpus, noise, settings.window, settings.negatives, P["shift"], rate, stream
        )
        done += (corpus.ends - corpus.starts).sum()
    words += P["ctx"] * contexts
    return Trained(words[:, : settings.dimensions], visits)


def _noise_pool(visits: Int64Array, random: np.random.Generator) -> Int32Array:
    shares = np.cumsum((visits + 1e-9) ** P["power"])
    size = max(4 * len(visits), 4096)
    copies = np.diff(np.rint(shares * (size / shares[-1])), prepend=0).astype(np.int64)
    return random.permutation(np.repeat(np.arange(len(visits), dtype=np.int32), copies))

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.embedding_quality import Judge, unit
from roadgraph.config.embedding import EmbeddingSettings, WalkSettings
from roadgraph.embedding.local import embed_network
from roadgraph.embedding.simd import aligned_table, blocks_for
from roadgraph.embedding.skipgram import train_batch
from roadgraph.network.build import build_network
from roadgraph.walks.corpus import Corpus
from roadgraph.walks.models import DEEPWALK, multiview_model
from tests.support import grid_network, grid_segments, segments_table


@pytest.mark.parametrize("dimensions", [12, 32])
def test_a_pass_follows_the_skip_gram_gradient(dimensions):
    blocks, rate, shift, negatives = blocks_for(dimensions), 1e-3, 1.0, 3
    words, contexts = aligned_table(4, blocks), aligned_table(4, blocks)
    for seed, table in enumerate((words, contexts)):
        table[:, :dimensions] = np.random.default_rng(seed).normal(0, 0.4, (4, dimensions))
    before_words, before_contexts = words.copy(), contexts.copy()
    corpus = Corpus(np.array([0, 1, 2], np.int32), np.array([0]), np.array([3]))
    train_batch(words, contexts, blocks, corpus, np.full(4096, 3, np.int32), 1, negatives, shift, rate, np.uint64(0))

    pairs = np.zeros((4, 4))
    pairs[[0, 1, 1, 2], [1, 0, 2, 1]] = 1
    drawn = np.outer(pairs.sum(axis=1), [0, 0, 0, negatives])
    chance = 1 / (1 + np.exp(shift - before_words @ before_contexts.T))
    gradient = pairs * (1 - chance) - drawn * chance
    np.testing.assert_allclose((words - before_words) / rate, gradient @ before_contexts, atol=0.12)
    np.testing.assert_allclose((contexts - before_contexts) / rate, gradient.T @ before_words, atol=0.12)
    assert not words[:, dimensions:].any()


def test_cosine_distance_follows_hops():
    _, network = grid_network(25)
    vectors = embed_network(network, DEEPWALK, WalkSettings(), EmbeddingSettings(), seed=0)
    assert Judge(network.from_node, network.to_node).hop_correlation(vectors) > 0.88


def test_the_exit_that_most_trips_take_is_the_nearest():
    _, network = grid_network(25)
    sources, targets = network.turns.sources(), network.turn_targets
    random = np.random.default_rng(0)
    onward = network.to_node[targets] != network.from_node[sources]
    liking = random.random(len(targets)) * onward
    favoured = liking == np.maximum.reduceat(liking, network.turn_offsets[:-1])[sources]
    model = multiview_model(network, (50 * favoured + 3 * onward).astype(np.float32), WalkSettings())
    vectors = unit(embed_network(network, model, WalkSettings(), EmbeddingSettings(), seed=0))
    cosines = (vectors[sources] * vectors[targets]).sum(axis=1) - 2 * ~onward
    assert (cosines == np.maximum.reduceat(cosines, network.turn_offsets[:-1])[sources])[favoured].mean() > 0.8


def test_a_new_street_barely_moves_distant_vectors():
    def vectors_by_id(segments):
        segments, network = build_network(segments)
        vectors = embed_network(network, DEEPWALK, WalkSettings(), EmbeddingSettings(), seed=0)
        return dict(zip(segments["segment_id"].to_pylist(), unit(vectors - vectors.mean(axis=0)), strict=True))

    street = segments_table([("0_0", "new")], {"0_0": (0, 0), "new": (-1, -1)})
    yesterday, today = vectors_by_id(grid_segments(25)), vectors_by_id(pa.concat_tables([grid_segments(25), street]))
    assert np.median([yesterday[name] @ today[name] for name in yesterday]) > 0.98
    assert today["0_0>new"] @ today["1_0>0_0"] > 0.7


@pytest.mark.parametrize("side", [2, 8])
@pytest.mark.parametrize(("window", "negatives"), [(1, 1), (50, 1), (50, 50)])
def test_extreme_settings_keep_vectors_bounded(side, window, negatives):
    settings = EmbeddingSettings(window=window, negatives=negatives)
    vectors = embed_network(grid_network(side)[1], DEEPWALK, WalkSettings(count=20, length=100), settings, seed=0)
    assert (np.linalg.norm(vectors, axis=1) < 10).all()

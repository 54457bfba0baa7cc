"""gensim, as the reference trainer and as a format for the vectors."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from gensim.models import KeyedVectors, Word2Vec

from roadgraph.arrays import Float32Array
from roadgraph.config.embedding import EmbeddingSettings
from roadgraph.embedding.tables import vector_matrix
from roadgraph.walks.corpus import Corpus


def train_with_gensim(corpus: Corpus, segments: int, settings: EmbeddingSettings, seed: int) -> Float32Array:
    """Run one pass of plain word2vec from a random start, on one thread, since more would not be repeatable."""
    words = np.arange(segments).astype(str).astype(object)
    order = np.random.default_rng(seed).permutation(len(corpus.starts))

    class Sentences:
        def __iter__(self) -> Iterator[list[str]]:
            return (words[corpus.tokens[corpus.starts[row] : corpus.ends[row]]].tolist() for row in order)

    model = Word2Vec(
        vector_size=settings.dimensions,
        window=settings.window,
        negative=settings.negatives,
        sg=1,
        sample=0,
        min_count=1,
        workers=1,
        seed=seed,
    )
    counts = np.bincount(corpus.tokens, minlength=segments).clip(min=1)
    model.build_vocab_from_freq(dict(zip(words, counts.tolist(), strict=True)))
    if len(order):
        model.train(Sentences(), total_examples=len(order), epochs=1)
    return model.wv[words.tolist()]


def keyed_vectors(embeddings: pa.Table) -> KeyedVectors:
    vectors = vector_matrix(embeddings)
    keyed = KeyedVectors(vectors.shape[1])
    keyed.add_vectors(embeddings["segment_id"].to_pylist(), vectors)
    return keyed

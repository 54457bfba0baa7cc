"""One peer's job, in its own environment: python embedding_peers.py PEER EDGES_OR_WALKS SEGMENTS OUT.npy."""

import sys

import numpy as np

CORES, DIMENSIONS, WINDOW, NEGATIVES, WALKS, LENGTH, P, Q = 2, 32, 5, 5, 10, 30, 1.0, 0.25


def ensmallen(edge_file, segments):
    from ensmallen import Graph, models

    graph = Graph.from_csv(
        edge_path=edge_file,
        directed=False,
        edge_list_separator=",",
        edge_list_header=False,
        sources_column_number=0,
        destinations_column_number=1,
        edge_list_numeric_node_ids=True,
        number_of_nodes=segments,
    )
    model = models.SkipGram(
        embedding_size=DIMENSIONS,
        window_size=WINDOW,
        number_of_negative_samples=NEGATIVES,
        walk_length=LENGTH,
        iterations=WALKS,
        return_weight=1 / P,
        explore_weight=1 / Q,
        epochs=1,
        dtype="f32",
        verbose=False,
    )
    return model.fit_transform(graph)[0]


def _fastnode2vec_graph(edge_file):
    from fastnode2vec import Graph

    return Graph(np.loadtxt(edge_file, np.int32, delimiter=",").tolist(), directed=False, weighted=False, verbose=False)


def fastnode2vec(edge_file, segments):
    from fastnode2vec import Node2Vec

    graph = _fastnode2vec_graph(edge_file)
    model = Node2Vec(graph, DIMENSIONS, LENGTH, WINDOW, p=P, q=Q, workers=CORES, negative=NEGATIVES)
    model.train(epochs=WALKS, verbose=False)
    return np.array([model.wv[segment] for segment in range(segments)])


def mllib(walk_file, segments):
    """MLlib cannot walk, so it is handed a corpus."""
    from pyspark.ml.feature import Word2Vec
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master(f"local[{CORES}]").config("spark.driver.memory", "8g")
    builder = builder.config("spark.driver.bindAddress", "127.0.0.1").config("spark.driver.host", "127.0.0.1")
    spark = builder.config("spark.ui.enabled", "false").getOrCreate()
    trainer = Word2Vec(vectorSize=DIMENSIONS, windowSize=WINDOW, minCount=1, numPartitions=CORES, inputCol="segments")
    vectors = np.zeros((segments, DIMENSIONS), np.float32)
    for row in trainer.fit(spark.read.parquet(walk_file)).getVectors().collect():
        vectors[int(row.word)] = row.vector
    return vectors


if __name__ == "__main__":
    peer, source, segments, out = sys.argv[1:]
    np.save(out, globals()[peer](source, int(segments)))

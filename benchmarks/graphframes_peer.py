"""GraphFrames' RandomWalkEmbeddings, from a network file to a vectors file: NETWORK OUT."""

import sys

from graphframes import GraphFrame
from graphframes.graphframe import RandomWalkEmbeddings
from pyspark.ml.functions import vector_to_array
from pyspark.sql import SparkSession

from roadgraph.pipeline.audit.package import load_graphframes

network, out = sys.argv[1:]
properties = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.driver.memory": "8g",
    "spark.sql.shuffle.partitions": "2",
}
spark = SparkSession.builder.master("local[2]").config(map=properties).getOrCreate()
load_graphframes(spark)
streets = spark.read.parquet(network).selectExpr("CAST(link_id AS LONG) AS id", "from_node", "to_node")
arriving, leaving = (
    streets.selectExpr("id AS src", "to_node AS node"),
    streets.selectExpr("id AS dst", "from_node AS node"),
)
model = RandomWalkEmbeddings(GraphFrame(streets.select("id"), arriving.join(leaving, "node").select("src", "dst")))
model.set_rw_model(f"{out}/walks", num_walks_per_node=10, num_batches=3, walks_per_batch=10, restart_probability=0.0)
model.set_word2vec(embeddings_dim=32, window_size=5, num_partitions=2, min_count=1)
model.unset_neighbors_aggregation()
model.run().select("id", vector_to_array("embedding").alias("vector")).write.parquet(f"{out}/vectors")

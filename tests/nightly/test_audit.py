import networkx as nx
import numpy as np
import pytest

import roadgraph
from roadgraph.config.spark import SparkSettings
from roadgraph.errors import ConfigError
from roadgraph.pipeline.audit import package
from roadgraph.pipeline.cluster import Cluster
from tests.support import segments_table, write_network

pytestmark = pytest.mark.spark

# A one-way triangle with a two-way spur and a one-way trap, and an island of one two-way street.
STREETS = [(0, 1), (1, 7), (7, 0), (1, 2), (2, 1), (7, 8), (3, 4), (4, 3)]


def test_with_no_route_to_maven_the_audit_says_why(tmp_path, monkeypatch):
    settings = tmp_path / "ivysettings.xml"
    settings.write_text(
        f'<ivysettings><settings defaultResolver="empty"/><resolvers>'
        f'<ibiblio name="empty" m2compatible="true" root="{tmp_path.as_uri()}"/></resolvers></ivysettings>'
    )
    spark = Cluster(SparkSettings()).sql
    properties = {"spark.jars.ivySettings": str(settings), "spark.jars.ivy": str(tmp_path / "cache")}
    conf = spark.sparkContext.getConf().setAll(properties.items())
    monkeypatch.setattr(spark.sparkContext, "getConf", lambda: conf)
    with pytest.raises(ConfigError, match=r"cannot be fetched from Maven: .*not found.*No other job needs it"):
        package._resolve(spark)


def test_the_audit_and_the_graphframe_agree_with_networkx(tmp_path):
    network = write_network(segments_table(STREETS), tmp_path / "network.parquet")
    results = roadgraph.run({"out": tmp_path / "out", "input.network": network, "nightly.audit": True}, ["audit"])
    turns = nx.DiGraph((f"{a}>{b}", f"{c}>{d}") for a, b in STREETS for c, d in STREETS if b == c)
    rows = {row["segment_id"]: row for row in results.table("audit").to_pylist()}
    assert {name for name, row in rows.items() if row["component"] == 1} == {"3>4", "4>3"}
    assert {name for name, row in rows.items() if row["stranded"]} == {"3>4", "4>3", "7>8"}
    assert {name: row["triangles"] for name, row in rows.items()} == nx.triangles(turns.to_undirected())
    ranks = nx.pagerank(turns)
    assert np.allclose([rows[name]["pagerank"] / len(rows) for name in ranks], list(ranks.values()), atol=0.005)
    assert results.table("islands").select(["segments", "component"]).to_pylist() == [{"segments": 2, "component": 1}]
    assert "Only 62% of the segments reach each other" in results.facts["audit"]["summary"]

    frame = results.to_graphframe()
    assert {(edge.src, edge.dst) for edge in frame.edges.collect()} == set(turns.edges)
    assert frame.vertices.where("id = '7>8'").first().to_node == "8"

import subprocess
import sys

import geopandas
import pytest

from roadgraph.readers.network import describe_network
from tests.readers.network.samples import POINTS, by_id, read, turns, write_csv
from tests.support import grid_segments, run_inline, write_network


def run(network, out):
    return run_inline({"input": {"network": str(network)}, "out": str(out)}, ["network"])


def test_the_segments_table_opens_in_gis_tools_and_reads_back_as_a_network(tmp_path):
    write_csv(tmp_path / "a.csv", "link_id,u,v,oneway,wkt", ("7", 1, 2, "no", "LINESTRING (10 50, 10.001 50)"))
    (stored,) = run(tmp_path / "a.csv", tmp_path / "out").run.stage("network").locations("segments")
    frame = geopandas.read_parquet(stored)
    assert (frame.crs.to_string(), sorted(frame.segment_id)) == ("OGC:CRS84", ["7", "7:r"])
    assert by_id(read(stored)) == by_id(read(tmp_path / "a.csv"))


def test_a_change_to_a_file_beside_the_named_one_is_noticed(tmp_path):
    edges = write_csv(tmp_path / "edges.csv", "u,v", ("a", "b"))
    lengths = []
    for end in "bc":
        write_csv(tmp_path / "nodes.csv", "id,x,y", ("a", *POINTS["a"]), ("b", *POINTS[end]))
        lengths += run(edges, tmp_path / "out").table("segments")["length_m"].to_pylist()
    assert lengths == pytest.approx([71.7, 143.4], abs=0.1)


def test_a_plain_parquet_network_needs_no_heavy_library(tmp_path):
    config = {"input": {"network": write_network(grid_segments(3), tmp_path / "a.parquet")}, "out": str(tmp_path / "o")}
    code = f"import sys, roadgraph; roadgraph.run({config!r}, ['network']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "roadgraph.network.build" in modules
    assert not {"pandas", "shapely", "pyproj", "osmium", "networkx"} & set(modules)


@pytest.mark.parametrize(
    ("path", "count"),
    [
        ("san_francisco/sf_streets.zip", 35_185),
        ("porto/network_edges.csv.gz", 11_109),
        ("lima", 6_095),
        ("graphml/athens_pneuma.graphml", 846),
    ],
)
def test_real_networks_load_with_no_settings(real_data, path, count):
    streets = read(real_data / path)
    assert (len(streets.segments), len(streets.rejects)) == (count, 0)
    assert float(describe_network(streets)[3].partition("%")[0]) > 90


@pytest.mark.parametrize("name", ["monaco.osm.pbf", "helsinki.osm.pbf", "west_oakland.osm.bz2"])
def test_each_turn_of_a_real_extract_continues_the_line(real_data, name):
    streets = read(real_data / "osm" / name)
    lines = {segment: row["geometry"].coords for segment, row in by_id(streets).items()}
    found = turns(streets)
    assert len(found) > len(lines)
    assert all(lines[source][-1] == lines[target][0] for source, target in found)

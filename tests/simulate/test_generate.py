import networkx as nx
import numpy as np
import pyarrow.parquet as pq
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from roadgraph.errors import ConfigError, StoreError
from roadgraph.simulate.city import RESIDENTIAL, build_city, end_nodes
from roadgraph.simulate.files import FILES, generate
from roadgraph.simulate.traffic import START, true_speeds_kph
from roadgraph.simulate.trips import simulate_trips


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("city")
    generate(folder, 2000, 300)
    return {name: pq.read_table(folder / f"{name}.parquet").to_pandas() for name in ("network", "routes", "gps")}


@given(st.integers(200, 4000), st.integers(0, 1000))
def test_a_city_has_about_the_size_asked_for_and_trips_can_cross_it(segments, seed):
    city = build_city(segments, seed)
    assert abs(len(city) - segments) <= 0.05 * segments
    starts, ends = city.exit >> 2, end_nodes(city.exit, city.side)
    assert nx.is_strongly_connected(nx.DiGraph(zip(starts.tolist(), ends.tolist(), strict=True)))
    assert np.diff(next(simulate_trips(city, 50, seed))[0].offsets).min() >= 2


def test_streets_have_a_hierarchy_one_way_stretches_and_true_lengths(files):
    network = files["network"]
    assert network["road_class"].nunique() >= 4
    pairs = set(zip(network["from_node"], network["to_node"], strict=True))
    assert 0.05 < np.mean([(end, start) not in pairs for start, end in pairs]) < 0.3
    lengths = [Geod(ellps="WGS84").geometry_length(line) for line in shapely.from_wkb(network["geometry"][:200])]
    assert np.allclose(lengths, network["length_m"][:200], rtol=1e-3)


def test_a_river_leaves_few_bridges():
    city = build_city(30_000)
    crossings = np.bincount((city.exit >> 2)[city.exit & 3 == 1] // city.side)
    middle = crossings[city.side // 4 : -city.side // 4]
    assert 0 < middle.min() < 0.15 * np.median(middle)


def test_routes_are_connected_and_their_fixes_lie_near_them(files):
    routes = files["routes"].join(files["network"].set_index("link_id"), on="segment_id")
    onward = routes["position"].values[1:] > 0
    assert (routes["to_node"].values[:-1] == routes["from_node"].values[1:])[onward].all()
    assert np.allclose(routes["enter_time"].diff().dt.total_seconds()[1:][onward], routes["travel_time_s"][:-1][onward])
    lines = routes.groupby("trip_id")["geometry"].agg(lambda wkb: shapely.multilinestrings(shapely.from_wkb(wkb)))
    gps = files["gps"]
    offsets_m = 1e5 * shapely.distance(shapely.points(gps[["lon", "lat"]]), lines[gps["trip_id"]].values)
    assert 2 < np.median(offsets_m) < 7


def test_large_city_trips_are_long_prefer_main_roads_and_follow_the_true_speeds():
    city = build_city(400_000)
    trips, _ = next(simulate_trips(city, 2000))
    assert 75 < len(trips.segment) / 2000 < 95
    assert np.mean(city.road_class[trips.segment] == RESIDENTIAL) < 0.2 < np.mean(city.road_class == RESIDENTIAL)
    expected_s = 3.6 * trips.distance_m / true_speeds_kph(city, trips.segment, trips.enter_time)
    assert trips.travel_time_s.sum() / expected_s.sum() == pytest.approx(1, abs=0.01)
    night, rush = (true_speeds_kph(city, trips.segment, np.full(len(trips.segment), START + 3600 * h)) for h in (3, 8))
    assert rush.mean() < 0.85 * night.mean()
    departures = np.bincount((trips.enter_time[trips.offsets[:-1]] // 3600 % 24).astype(int))
    assert departures[8] > 5 * departures[3]


def test_the_seed_decides_every_file(tmp_path):
    def written(seed):
        generate(tmp_path, 300, 20, seed)
        return [(tmp_path / name).read_bytes() for name in FILES]

    assert written(1) == written(1) != written(2)


def test_no_trips_gives_empty_tables_and_a_config_without_them(tmp_path):
    generate(tmp_path, 300, 0)
    assert pq.read_table(tmp_path / "gps.parquet").num_rows == 0
    assert "gps" not in (tmp_path / "roadgraph.toml").read_text()


def test_real_files_are_not_overwritten_and_sizes_past_the_limits_are_refused(tmp_path):
    (tmp_path / "network.parquet").write_text("mine")
    with pytest.raises(StoreError, match="is not simulated"):
        generate(tmp_path, 300, 0)
    with pytest.raises(ConfigError, match="--segments must be from 200 to 10,000,000"):
        generate(tmp_path / "new", 10**8, 0)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]

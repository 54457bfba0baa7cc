from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadgraph.config.matching import MatchingSettings
from roadgraph.matching.matcher import match_fixes, outcome_of
from roadgraph.matching.model import model_of
from roadgraph.matching.outcome import REASONS
from roadgraph.matching.roads import roads_of
from roadgraph.network.build import build_network
from roadgraph.network.geometry import polylines
from roadgraph.schema import TURN_RULES
from roadgraph.spatial.packed import pack_tree
from roadgraph.spatial.plane import Plane
from roadgraph.spatial.shapes import shapes_of
from tests.matching.drives import START, drive
from tests.support import DEGREES_PER_100_M, grid_segments, segments_table


class Town:
    def __init__(self, segments, rules=None):
        segments, self.network = build_network(segments, rules)
        self.ids = np.array(segments["segment_id"].to_pylist())
        self.plane, lines = Plane.around(self.network.lon, self.network.lat), polylines(segments["geometry"])
        shapes = shapes_of(lines.offsets, *self.plane.project(lines.lon, lines.lat))
        self.roads, self.tree = roads_of(self.network, shapes), pack_tree(shapes.edges)

    def match(self, lon, lat, time):
        model, offsets = model_of(MatchingSettings()), np.array([0, len(time)])
        found = match_fixes(self.roads, self.tree, model, offsets, *self.plane.project(lon, lat), time)
        return outcome_of(found, self.roads, pa.array(["trip"]))

    def names(self, outcome):
        return self.ids[outcome.routes.segment].tolist()


@pytest.fixture(scope="module")
def grid():
    return Town(grid_segments(8))


def along(*nodes):
    return [f"{a}>{b}" for a, b in pairwise(nodes)]


def reasons(outcome):
    return [REASONS[reason] for reason in outcome.failures["reason"]]


def motorway(blocks):
    """One carriageway, with a slow road beside it that joins it at both ends."""
    positions = {f"m{x}": (x, 0) for x in range(blocks + 1)} | {f"s{x}": (x, 0.25) for x in range(1, blocks)}
    fast = list(pairwise(f"m{x}" for x in range(blocks + 1)))
    slow = list(pairwise(["m0", *(f"s{x}" for x in range(1, blocks)), f"m{blocks}"]))
    table = segments_table(fast + slow, positions)
    return Town(table.set_column(5, "speed_kph", [[110.0] * len(fast) + [30.0] * len(slow)]))


@pytest.mark.parametrize(("every_s", "noise_m"), [(1, 3), (1, 10), (5, 5), (15, 5), (30, 5)])
def test_the_route_is_found_at_any_sampling(grid, every_s, noise_m):
    outcome = grid.match(*drive([(0.5, 1), (4, 1), (4, 4.5)], every_s, noise_m=noise_m))
    assert grid.names(outcome) == along("0_1", "1_1", "2_1", "3_1", "4_1", "4_2", "4_3", "4_4", "4_5")
    assert not reasons(outcome)


def test_ends_are_part_segments_and_times_follow_the_drive(grid):
    routes = grid.match(*drive([(0.3, 1), (3.6, 1)], every_s=4)).routes
    assert routes.distance_m == pytest.approx([70, 100, 100, 60], abs=0.1)
    assert routes.enter_time - START == pytest.approx([0, 7, 17, 27], abs=0.02)
    assert routes.travel_time_s == pytest.approx([7, 10, 10, 6], abs=0.02)


@pytest.mark.parametrize(("every_s", "noise_m"), [(1, 8), (10, 8), (60, 5)])
def test_a_long_stop_with_jitter_adds_no_side_street_and_keeps_its_time(grid, every_s, noise_m):
    outcome = grid.match(*drive([(0.5, 2), (2.8, 2, 600), (5.5, 2)], every_s, noise_m=noise_m))
    assert grid.names(outcome) == along(*(f"{x}_2" for x in range(7)))
    assert outcome.routes.travel_time_s[2] > 480
    assert (outcome.routes.distance_m / outcome.routes.travel_time_s).max() < 25


@pytest.mark.parametrize("every_s", [1, 10])
def test_a_trip_round_the_block_keeps_its_loop(grid, every_s):
    outcome = grid.match(*drive([(0.5, 1), (3, 1), (3, 2), (2, 2), (2, 1), (4.5, 1)], every_s, noise_m=4))
    assert grid.names(outcome) == along("0_1", "1_1", "2_1", "3_1", "3_2", "2_2", "2_1", "3_1", "4_1", "5_1")


def test_a_real_u_turn_is_kept(grid):
    outcome = grid.match(*drive([(0.5, 1), (3, 1), (1.5, 1)], 2, noise_m=3))
    assert grid.names(outcome) == along("0_1", "1_1", "2_1", "3_1", "2_1", "1_1")


def test_one_fix_a_minute_stays_on_the_motorway_though_the_slow_road_is_nearer():
    town = motorway(60)
    outcome = town.match(*drive([(3.5, 0.14), (57.5, 0.14)], every_s=60, speed=30))
    assert town.names(outcome) == along(*(f"m{x}" for x in range(3, 59)))


@pytest.mark.parametrize("blocks_off", [4, 5000])
@pytest.mark.parametrize("fix", [0, 9, -1])
def test_a_wild_outlier_is_skipped(grid, fix, blocks_off):
    lon, lat, time = drive([(0.2, 1), (4.8, 1)], 2)
    lat[fix] += blocks_off * DEGREES_PER_100_M
    outcome = grid.match(lon, lat, time)
    assert grid.names(outcome) == along(*(f"{x}_1" for x in range(6)))
    assert reasons(outcome) == ([] if fix == 9 else ["outlier" if blocks_off == 4 else "off the network"])


def test_a_tunnel_is_bridged():
    town, (lon, lat, time) = motorway(60), drive([(0.5, 0), (59.5, 0)], speed=30)
    heard = (time < START + 20) | (time > START + 170)
    outcome = town.match(lon[heard], lat[heard], time[heard])
    assert town.names(outcome) == along(*(f"m{x}" for x in range(61)))
    assert outcome.routes.travel_time_s[1:-1] == pytest.approx(100 / 30, abs=0.01)


def test_a_long_silence_gives_pieces(grid):
    lon, lat, time = drive([(0.5, 1), (6.5, 1)], 5)
    outcome = grid.match(lon, lat, time + 3600 * (np.arange(len(time)) > 6))
    assert (len(outcome.routes), reasons(outcome)) == (2, ["gap in the fixes"])


def test_an_excursion_off_the_map_gives_pieces(grid):
    outcome = grid.match(*drive([(3.5, 1), (0, 1), (-6, 1), (-6, 3), (0, 3), (3.5, 3)], 5))
    assert (len(outcome.routes), reasons(outcome)) == (2, ["off the network"])


def test_streets_that_do_not_meet_give_pieces():
    town = Town(segments_table([(0, 1), (2, 3)], {0: (0, 0), 1: (5, 0), 2: (5.2, 0), 3: (12, 0)}))
    outcome = town.match(*drive([(0.5, 0), (11.5, 0)], 5))
    assert (town.names(outcome), reasons(outcome)) == (["0>1", "2>3"], ["no legal route"])


def test_a_parked_vehicle_has_no_route(grid):
    outcome = grid.match(*drive([(2.5, 2, 300)], 10, noise_m=1))
    assert (len(outcome.routes), reasons(outcome), outcome.scores["confidence"][0]) == (0, ["did not move"], 0)


@pytest.mark.parametrize("obstacle", ["ban", "one-way"])
def test_bans_and_one_way_streets_are_obeyed(grid, obstacle):
    fixes, segments = drive([(0.5, 0), (1, 0), (1, 2.5)], 60, speed=4), grid_segments(4)
    assert grid.names(grid.match(*fixes))[:2] == ["0_0>1_0", "1_0>1_1"]
    if obstacle == "ban":
        town = Town(segments, pa.table([["0_0>1_0"], ["1_0>1_1"], [False]], schema=TURN_RULES))
    else:
        town = Town(segments.filter([name != "1_0>1_1" for name in segments["segment_id"].to_pylist()]))
    names = town.names(town.match(*fixes))
    assert names[-1] == "1_2>1_3"
    assert ("0_0>1_0", "1_0>1_1") not in pairwise(names)


def test_noisier_fixes_give_less_confidence(grid):
    clean, noisy = (grid.match(*drive([(0.5, 1), (6.5, 1)], 5, noise_m=noise)).scores[0] for noise in (1, 15))
    assert 0 < noisy["confidence"] < clean["confidence"] <= 1
    assert clean["max_offset_m"] < 5 < noisy["max_offset_m"]


@given(st.integers(0, 10_000), st.sampled_from([1, 7, 60, 700]), st.sampled_from([0.02, 0.3, 3]))
def test_any_fixes_give_legal_pieces_that_with_the_failures_fill_the_trip(grid, seed, every_s, stride):
    random = np.random.default_rng(seed)
    count = random.integers(2, 60)
    x, y = (3.5 + random.normal(0, stride, (2, count)).cumsum(axis=1)) * DEGREES_PER_100_M
    time = START + np.cumsum(random.integers(1, 2 * every_s + 1, count)).astype(float)
    routes, _, failures, _ = grid.match(x + 10, y, time)
    assert np.flatnonzero(routes.turns_taken(grid.network.turns) < 0).tolist() == (routes.offsets[1:] - 1).tolist()
    covered = routes.travel_time_s.sum(dtype=float) + (failures["end"] - failures["start"]).sum()
    assert covered == pytest.approx(time[-1] - time[0], abs=0.01)
    assert (routes.travel_time_s >= 0).all()
    assert ((routes.distance_m >= 0) & (routes.distance_m <= 100)).all()


def test_a_route_longer_than_the_buffers_is_whole():
    count = 70_000
    town = Town(segments_table(list(pairwise(range(count + 1))), {x: (x / 100, 0) for x in range(count + 1)}))
    outcome = town.match(*drive([(0.5, 0), (699.5, 0)], 60, speed=20))
    assert len(outcome.routes) == 1
    assert len(outcome.routes.segment) == pytest.approx(count - 100, abs=3)

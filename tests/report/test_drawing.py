import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from roadgraph.report.drawing import backdrop, choose_segments, class_rank, offsets_from


@given(st.integers(0, 1000), st.integers(1, 200))
def test_wanted_segments_are_drawn_first_and_then_the_main_roads(seed, limit):
    random = np.random.default_rng(seed)
    wanted = random.integers(200, size=20)
    rank = np.array([class_rank(name) for name in random.choice(["Motorway_link", "primary", "service", ""], 200)])
    rows = choose_segments(wanted, rank, random.uniform(5, 130, 200), random.random(200), limit)
    assert len(np.unique(rows)) == limit
    assert set(list(dict.fromkeys(wanted))[:limit]) <= set(rows)
    assert rank[np.setdiff1d(rows, wanted)].min(initial=9) >= np.delete(rank, rows).max(initial=0) or limit <= 20


def test_a_city_on_the_180th_meridian_stays_in_one_piece():
    east, _ = offsets_from((179.99, -17.0), np.array([179.98, -179.98]), np.full(2, -17.0))
    assert np.allclose(east, [-0.01, 0.03])


def test_the_backdrop_puts_each_partition_where_it_lies():
    east, north = np.random.default_rng(0).uniform(-0.1, 0.1, (2, 40_000)).astype(np.float32)
    picture = backdrop(east, north, (east > 0) + 2 * (north > 0), latitude=60)
    assert picture["cells"][np.ix_([5, -5], [5, -5])].tolist() == [[3, 4], [1, 2]]
    assert np.allclose(picture["corners"], [[-0.1, -0.1], [0.1, 0.1]], atol=0.005)
    assert abs(len(picture["cells"]) / picture["width"] - 2) < 0.05  # a degree north is twice a degree east here

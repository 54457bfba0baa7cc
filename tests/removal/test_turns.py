from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from roadgraph.errors import InputError
from tests.support import grid_segments, run_inline, write_network


def trips(days, seed=0):
    """Random three-street trips, from 22:00 UTC the evening before to 22:00 on each day: a day in Berlin's summer."""
    random, rows = np.random.default_rng(seed), []
    for trip, hour in enumerate(np.arange(0.1, 24 * days, 0.4)):
        nodes = [random.integers(0, 4, 2)]
        while len(nodes) < 4:
            step = nodes[-1] + [(0, 1), (1, 0), (0, -1), (-1, 0)][random.integers(4)]
            nodes += [step] if 0 <= step.min() <= step.max() < 4 else []
        start = pd.Timestamp("2024-06-02T22:00Z") + pd.Timedelta(hours=hour)
        for position, (u, v) in enumerate(pairwise(f"{x}_{y}" for x, y in nodes)):
            rows.append((f"t{trip}", position, f"{u}>{v}", start + pd.Timedelta(seconds=10 * position), 10))
    return pd.DataFrame(rows, columns=["trip_id", "position", "segment_id", "enter_time", "travel_time_s"])


def run_turns(folder, routes, only):
    folder.mkdir(exist_ok=True)
    routes.to_parquet(folder / "routes.parquet")
    network = write_network(grid_segments(4), folder / "network.parquet")
    inputs = {"network": network, "routes": str(folder / "routes.parquet")}
    settings = {"timezone": "Europe/Berlin", "removal.turns": "day", "tuning.trials": 0}
    return run_inline({"out": str(folder / "out"), "input": inputs} | settings, only)


def test_the_turns_of_the_last_whole_local_day_get_a_risk(tmp_path):
    routes = trips(4.3)
    results = run_turns(tmp_path, routes, ["removal"])
    assert "2024-06-07 is incomplete" in results.facts["turn_snapshots"]["summary"]
    day = routes[routes["enter_time"].dt.tz_convert("Europe/Berlin").dt.day == 6]
    made = day.assign(source=day.groupby("trip_id")["segment_id"].shift()).value_counts(["source", "segment_id"])
    assert results.table("removal_risk").to_pandas().set_index(["source", "target"])["weight"].to_dict() == dict(made)


def test_the_vectors_know_nothing_of_later_days(tmp_path):
    routes, other = trips(3), trips(3, seed=1)
    first_day = routes["enter_time"] < "2024-06-03T22:00Z"
    first, second = (
        run_turns(tmp_path / name, rows, ["turn_snapshots"]).run.stage("turn_snapshots").arrays("vectors")["vectors"]
        for name, rows in (("a", routes), ("b", pd.concat([routes[first_day], other[~first_day]])))
    )
    np.testing.assert_array_equal(first, second)
    np.testing.assert_allclose(np.linalg.norm(first, axis=1), 1, rtol=1e-5)


def test_routes_without_times_are_refused(tmp_path):
    with pytest.raises(InputError, match="No turn has a time"):
        run_turns(tmp_path, trips(1).drop(columns=["enter_time", "travel_time_s"]), ["removal"])

import numpy as np

from roadgraph.cases.episodes import Jams, find_episodes, parse_slots
from roadgraph.config.cases import EpisodeSettings
from roadgraph.network.build import build_network
from tests.support import segments_table


def episodes_of(slow, **settings):
    """`slow` lists, for each slot, the nodes at which a congested segment of a one-way street starts."""
    segments, network = build_network(segments_table([(n, n + 1) for n in range(10)]))
    ids, slots = segments["segment_id"].to_pylist(), parse_slots(list(slow), "Europe/Berlin")
    pairs = sorted((at, ids.index(f"{n}>{n + 1}")) for at, slot in enumerate(slots) for n in slow[slot.name])
    jams = Jams(*np.array(pairs, np.int64).reshape(-1, 2).T, np.full(len(pairs), 9.0), np.full(len(pairs), np.nan))
    found = find_episodes(network, slots, jams, EpisodeSettings(**settings))
    return [tuple(row.values()) for row in found.select(["first_slot", "segments", "duration_min"]).to_pylist()]


def test_jams_join_along_the_street_and_through_neighbouring_slots():
    slow = {"weekday 09:00": [2, 3], "weekday 08:00": [1, 2, 6, 7, 9], "weekday 17:00": [2, 3, 4], "weekend 10:00": [2]}
    assert episodes_of(slow) == [("weekday 08:00", 3, 120), ("weekday 17:00", 3, 60), ("weekday 08:00", 2, 60)]


def test_dated_episodes_cross_a_clock_change_and_the_latest_day_comes_first():
    slow = {"2024-03-31T01:00+01:00": [1, 2, 3], "2024-03-31T03:00+02:00": [3], "2024-04-01T08:00+02:00": [1, 2]}
    assert episodes_of(slow) == [("2024-04-01T08:00+02:00", 2, 60), ("2024-03-31T01:00+01:00", 3, 120)]
    assert len(episodes_of(slow, limit=1)) == 1


def test_slots_that_tell_no_time_stay_apart_and_free_flow_has_no_episode():
    assert episodes_of({"am": [1, 2, 3], "pm": [1, 2]}) == [("am", 3, None), ("pm", 2, None)]
    assert episodes_of({"all": []}) == episodes_of({}) == []

from datetime import date, datetime

import numpy as np
import pytest

from roadgraph.config.traffic import TrafficSettings
from roadgraph.traffic.days import window_of
from roadgraph.traffic.slots import slots_of


def whole_days(dates, zone, **settings):
    window = window_of(dict.fromkeys(dates, 1), 90, zone)
    return slots_of(window, window.start, window.end - 1, TrafficSettings(**settings), zone)


def name_at(slots, moment):
    slot = slots.find(np.array([datetime.fromisoformat(moment).timestamp()]))[0]
    return slots.names[slot] if slot >= 0 else None


@pytest.mark.parametrize(("day", "hours"), [("2024-03-31", 23), ("2024-10-27", 25)])
def test_days_of_23_and_25_hours_keep_their_length(day, hours):
    assert len(set(whole_days([day], "Europe/Berlin", days="dated").names)) == hours
    assert whole_days([day], "Europe/Berlin").hours.sum() == hours


def test_the_two_passes_of_a_repeated_hour_have_their_own_slots():
    slots = whole_days(["2024-10-27"], "Europe/Berlin", days="dated", slot_minutes=15)
    assert name_at(slots, "2024-10-27T00:20Z") == "2024-10-27T02:15+02:00"
    assert name_at(slots, "2024-10-27T01:20Z") == "2024-10-27T02:15+01:00"


def test_pooled_slots_are_local_and_a_day_with_no_trips_was_not_watched():
    slots = whole_days(["2024-01-04", "2024-01-06", "2024-01-08"], "Asia/Kathmandu")
    assert name_at(slots, "2024-01-05T18:20Z") == "weekend 00:00"
    assert name_at(slots, "2024-01-05T12:00Z") is None
    assert slots.hours.tolist() == [2] * 24 + [1] * 24


def test_one_wrong_clock_does_not_move_the_window():
    window = window_of({"1970-01-01": 1, "2024-01-01": 500, "2024-01-02": 400, "2099-01-01": 1}, 90, "UTC")
    assert window.days == (date(2024, 1, 1), date(2024, 1, 2))

import pytest

from roadgraph.critical.slots import choose_slots
from roadgraph.errors import InputError

POOLED = {f"{days} {hour:02d}:00": 10.0 for days in ("weekday", "weekend") for hour in range(24)} | {
    "weekday 08:00": 30.0,
    "weekday 12:00": 15.0,
    "weekday 17:00": 25.0,
    "weekday 22:00": 90.0,
    "weekend 09:00": 99.0,
    "weekday 03:00": 0.0,
    "weekend 03:00": 0.0,
}


def test_the_default_is_the_weekday_peak_of_each_period():
    assert choose_slots(POOLED) == ["weekday 08:00", "weekday 12:00", "weekday 17:00"]


def test_dated_slots_come_from_the_latest_day():
    flow = {"2024-03-04T08:00+01:00": 9.0, "2024-03-05T07:00+01:00": 2.0, "2024-03-05T08:00+01:00": 1.0}
    assert choose_slots(flow) == ["2024-03-05T07:00+01:00"]
    assert choose_slots(flow, ["8:30"]) == ["2024-03-05T08:00+01:00"]


def test_slots_with_names_of_their_own_are_taken_by_their_flow():
    assert choose_slots({"am": 2.0, "night": 0.0, "pm": 3.0}) == ["pm", "am"]


def test_a_time_of_day_finds_the_slot_that_holds_it():
    assert choose_slots(POOLED, ["8:30", "08:59", "weekend 09:00"]) == ["weekday 08:00", "weekend 09:00"]


@pytest.mark.parametrize("slot", ["weekday 03:00", "3:15", "rush", "25:00"])
def test_a_slot_without_traffic_is_named(slot):
    with pytest.raises(InputError, match=f"no traffic in the slot '{slot}'.*weekday 00:00"):
        choose_slots(POOLED, [slot])

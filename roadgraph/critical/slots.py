"""Which slots of the traffic state to rank."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from roadgraph.errors import InputError

PERIODS_H = ((6, 10), (11, 14), (16, 20))  # in which the morning peak, midday and the evening peak are sought
CLOCK = re.compile(r"(\d{1,2}):(\d\d)(?::\d\d)?")
SHOWN = 8


def choose_slots(flow: Mapping[str, float], wanted: Sequence[str] = ()) -> list[str]:
    """Return the `wanted` slots or, by default, the busiest of each period. `flow` has each slot's total."""
    moving = sorted((slot for slot in flow if flow[slot] > 0), key=lambda slot: (-flow[slot], slot))
    if not moving:
        raise InputError("The traffic state has no flow in any slot, so no link matters more than another.")
    if wanted:
        return list(dict.fromkeys(find_slot(flow, text) for text in wanted))
    starts = _starts(moving)
    peaks = [[slot for slot in starts if first <= starts[slot] / 60 < last] for first, last in PERIODS_H]
    return [max(slots, key=lambda slot: (_day(slot), flow[slot])) for slots in peaks if slots] or moving[:3]


def find_slot(flow: Mapping[str, float], text: str) -> str:
    """Return the slot of this name, or the one that holds a time of day such as `8:30`."""
    slot, clock = text.strip(), CLOCK.fullmatch(text.strip())
    if text in flow:
        slot = text
    elif clock:
        starts, minute = _starts(list(flow)), _minute(clock)
        minutes = min([60, *(later - earlier for earlier, later in pairwise(sorted(set(starts.values()))))])
        holding = [name for name in starts if 0 <= minute - starts[name] < minutes and flow[name] > 0]
        slot = max(holding, key=_day, default=slot)
    if flow.get(slot, 0) <= 0:
        moving = [name for name in flow if flow[name] > 0]
        listed = ", ".join(f"'{name}'" for name in moving[:SHOWN]) + (", ..." if len(moving) > SHOWN else "")
        raise InputError(f"There is no traffic in the slot '{text}'. The slots with traffic are: {listed or 'none'}.")
    return slot


def _starts(slots: Sequence[str]) -> dict[str, int]:
    """The minute of the day at which each slot starts, where its name says so."""
    return {slot: _minute(clock) for slot in slots if (clock := CLOCK.search(slot))}


def _minute(clock: re.Match[str]) -> int:
    return 60 * int(clock[1]) + int(clock[2])


def _day(slot: str) -> tuple[bool, str]:
    """Weekdays come before weekends, and a later date before an earlier one."""
    date = re.match(r"\d{4}-\d\d-\d\d", slot)
    return not slot.startswith("weekend"), date[0] if date else ""

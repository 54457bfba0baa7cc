"""What OpenStreetMap's tags mean for a private car."""

from collections.abc import Collection

import numpy as np

from roadgraph.arrays import BoolArray, Float64Array
from roadgraph.network.columns import Column, map_to_numbers, map_to_texts, to_mask
from roadgraph.readers.network.attributes import lanes_of, parse_speed
from roadgraph.readers.network.directions import BACKWARD, BOTH, FORWARD, ONEWAY_VALUES
from roadgraph.readers.network.opl import Objects, unescape

CAR_KEYS = ("motorcar", "motor_vehicle", "vehicle")  # the most specific comes first
NO_ACCESS = {
    *("no", "private", "permit", "military", "emergency", "official"),
    *("agricultural", "forestry", "psv", "bus", "taxi"),
}
NO_STREETS = {"parking_aisle", "parking", "emergency_access", "private"}
FIXED_BARRIERS = {"bollard", "block", "jersey_barrier", "bus_trap", "sump_buster", "planter", "debris"}


def _is_among(values: Column, wanted: Collection[str]) -> BoolArray:
    """Say where every value of a list is wanted."""
    return map_to_numbers(values, lambda text: all(part in wanted for part in _parts(text)), np.bool_)


def _parts(text: str) -> list[str]:
    return [part.strip() for part in unescape(text).lower().split(";")]


def open_directions(ways: Objects) -> np.ndarray:
    """Return the directions in which cars may drive each way."""
    implied = _is_among(ways.tag("junction"), ("roundabout", "circular")) | _is_among(ways.tag("highway"), ["motorway"])
    oneway = ways.tag(*(f"oneway:{key}" for key in CAR_KEYS), "oneway")
    stated = map_to_numbers(oneway, lambda text: ONEWAY_VALUES.get(text.lower(), 0) if text else 0, np.int8)
    directions = np.where(stated > 0, stated, np.where(implied, FORWARD, BOTH)).astype(np.int8)
    for side, direction in (("forward", FORWARD), ("backward", BACKWARD)):
        access = ways.tag(*(name for key in (*CAR_KEYS, "access") for name in (f"{key}:{side}", key)))
        directions[_is_among(access, NO_ACCESS)] &= ~direction
    directions[_is_among(ways.tag("area"), ["yes"]) | _is_among(ways.tag("service"), NO_STREETS)] = 0
    return directions


def speeds_kph(ways: Objects, side: str) -> Float64Array:
    values = ways.tag(f"maxspeed:{side}", "maxspeed", f"maxspeed:lanes:{side}", "maxspeed:lanes", "zone:maxspeed")
    return map_to_numbers(values, lambda text: parse_speed(unescape(text)), np.float64)


def lanes(ways: Objects, side: str, directions: np.ndarray) -> np.ndarray:
    """Return the lanes in one direction. The `lanes` tag counts both."""
    other = "backward" if side == "forward" else "forward"
    own, opposite, total = (
        lanes_of(map_to_texts(ways.tag(key), unescape)) for key in (f"lanes:{side}", f"lanes:{other}", "lanes")
    )
    share = np.where(directions == BOTH, np.maximum(total / 2, 1), total)
    return np.where(own > 0, own, np.where(total > opposite, total - opposite, share)).astype(np.float32)


def blocks_cars(nodes: Objects) -> BoolArray:
    """Say which barrier nodes close the street: those closed to cars, and fixed ones that are not open to them."""
    access = nodes.tag(*CAR_KEYS, "access")
    fixed = _is_among(nodes.tag("barrier"), FIXED_BARRIERS) & ~_is_among(nodes.tag("bollard"), ["rising"])
    return _is_among(access, NO_ACCESS) | (fixed & to_mask(access.is_null()))


def restriction_kinds(relations: Objects) -> list[str]:
    """Return `no`, `only`, or "" where a restriction does not bind cars at all hours."""
    values = relations.tag(*(f"restriction:{key}" for key in CAR_KEYS), "restriction").to_pylist()
    exempt = map_to_numbers(relations.tag("except"), lambda text: not set(CAR_KEYS).isdisjoint(_parts(text)), np.bool_)
    exempt |= to_mask(relations.tag("hour_on", "day_on").is_valid())
    kinds = [
        "" if free or (value or "").endswith("_on_red") else (value or "").partition("_")[0]
        for value, free in zip(values, exempt, strict=True)
    ]
    return [kind if kind in ("no", "only") else "" for kind in kinds]

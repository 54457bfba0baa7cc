"""The streets: a round, warped grid with a road hierarchy, one-way streets, gaps and rivers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from roadgraph.arrays import BoolArray, Float32Array, Float64Array, Int32Array, Int64Array, offsets_of

BLOCK_M = 110.0
CENTRE = (-20.0, 40.0)  # open sea, so that nobody takes the city for a real one
METRES_PER_DEGREE = (111_474.0, 111_035.0)  # at that latitude: of longitude before its cosine, and of latitude
RIVER_EVERY = 128  # blocks
EAST, NORTH, WEST, SOUTH = range(4)


class RoadClass(NamedTuple):
    name: str
    suffix: str
    speed_kph: float
    lanes: int
    jam: float
    """The share of its speed that a typical street of the class loses at the height of the rush."""


CLASSES = (
    RoadClass("residential", "Lane", 30, 1, 0.12),
    RoadClass("tertiary", "Street", 40, 1, 0.25),
    RoadClass("secondary", "Road", 50, 2, 0.35),
    RoadClass("primary", "Avenue", 60, 2, 0.45),
    RoadClass("trunk", "Expressway", 90, 3, 0.5),
)
RESIDENTIAL, TERTIARY, SECONDARY, PRIMARY, TRUNK = range(5)


@dataclass(frozen=True)
class City:
    """Node `row * side + column` has four exits. Arrays from `exit` on have one entry a segment, in file order."""

    side: int
    node_lon: Float64Array
    node_lat: Float64Array
    exit: Int32Array
    """`4 * node + heading`, ascending. As text, it is the segment's id."""
    road_class: NDArray[np.int8]
    bend: Float32Array
    """How far to the left of the straight line the midpoint lies, as a share of the line's length."""
    length_m: Float32Array
    free_kph: Float32Array
    """The mean speed on an empty road, with the waits at junctions."""
    jam: Float32Array
    inbound: Float32Array
    """From -1, straight away from the centre, to 1, straight towards it."""
    appeal: Float32Array
    """Drivers weigh their time on the segment by this: they share a liking for some streets."""

    def __len__(self) -> int:
        return len(self.exit)

    def points(self, rows: slice | Int32Array) -> Float64Array:
        """Return the lines of these segments, as [segment, start/middle/end, lon/lat]."""
        return _points(self.side, self.node_lon, self.node_lat, self.exit[rows], self.bend[rows])


def build_city(segments: int, seed: int = 0) -> City:
    """Return a city of about `segments` directed segments, each of which can be reached from every other."""
    random = np.random.default_rng([seed, 0])
    side = int(np.sqrt(segments / 2.3)) + 5
    line_class = _line_classes(np.arange(side) - side // 2)
    exits = _crop(_lay_streets(side, line_class, random), side, segments)
    lon, lat = _place_nodes(side, random)
    row, column = np.divmod(exits >> 2, side)
    heading = exits & 3
    line, along = np.where(heading & 1, column, row), np.where(heading & 1, row, column)
    road_class = line_class[line]
    link = 2 * np.minimum(exits >> 2, end_nodes(exits, side)) + (heading & 1)
    bend = random.normal(0, 0.04, 2 * side * side).astype(np.float32)[link] / (1 + road_class)
    bend[heading >= WEST] *= -1
    length_m = [
        _lengths_m(_points(side, lon, lat, exits[start : start + 2**19], bend[start : start + 2**19]))
        for start in range(0, len(exits), 2**19)
    ]

    def by_stretch(sigma: float) -> Float32Array:
        """A factor near 1 that six blocks of a street share."""
        factors = random.lognormal(0, sigma, (2, side, side // 6 + 1)).astype(np.float32)
        return factors[heading & 1, line, along // 6]

    east, north = ((part - side // 2).astype(np.float32) for part in (column, row))
    radius = np.hypot(east, north) + 1
    inbound = np.where(heading & 1, north, east) / radius * np.where(heading >= WEST, 1, -1).astype(np.float32)
    limit, jam = np.array([(kind.speed_kph, kind.jam) for kind in CLASSES], np.float32).T
    free_kph = limit[road_class] * np.minimum(0.85 * by_stretch(0.1), 1)
    jam = np.minimum(jam[road_class] * (1.3 - 1.4 * radius / side) * by_stretch(0.25), 0.75)
    return City(
        side, lon, lat, exits, road_class, bend, np.concatenate(length_m), free_kph, jam, inbound, by_stretch(0.15)
    )


def end_nodes(exits: Int32Array, side: int) -> Int32Array:
    return (exits >> 2) + np.array([1, side, -1, -side], np.int32)[exits & 3]


def river_offset(side: int) -> int:
    """How many blocks south of the centre the nearest river's far bank lies."""
    return 6 if side > 24 else 2


def _line_classes(offsets: Int64Array) -> NDArray[np.int8]:
    rules = [offsets % 64 == 32, offsets % 16 == 0, offsets % 8 == 0, offsets % 4 == 0]
    return np.select(rules, [TRUNK, PRIMARY, SECONDARY, TERTIARY], RESIDENTIAL).astype(np.int8)


def _lay_streets(side: int, line_class: NDArray[np.int8], random: np.random.Generator) -> BoolArray:
    """Return which exits of the square grid exist, as [row, column, heading]."""
    exists = np.zeros((side, side, 4), bool)
    minor = (line_class == RESIDENTIAL)[:, None]
    meets_trunk = (line_class[:-1] == TRUNK) | (line_class[1:] == TRUNK)
    odd = (np.arange(side) % 2 == 1)[:, None]
    for grid, forward, backward in ((exists, EAST, WEST), (exists.transpose(1, 0, 2), NORTH, SOUTH)):
        laid = ~(minor & (random.random((side, side - 1), np.float32) < 0.14))
        laid &= ~((line_class < SECONDARY)[:, None] & meets_trunk)
        if forward == NORTH:
            laid &= ~_in_river(side) | (line_class >= (PRIMARY if side > 48 else SECONDARY))[:, None]
        # Whole stretches between two larger roads are one-way, and neighbours run against each other.
        stretch = (np.arange(side - 1) - side // 2 % 4 + 4) // 4
        one_way = minor & (random.random((side, side // 4 + 2)) < 0.3)[:, stretch]
        grid[:, :-1, forward] = laid & ~(one_way & odd)
        grid[:, 1:, backward] = laid & ~(one_way & ~odd)
    return exists


def _in_river(side: int) -> BoolArray:
    """Return which north-south blocks cross water, as [column, row]. Rivers run from west to east."""
    bank = side // 2 - river_offset(side)
    return np.broadcast_to((np.arange(side - 1) - bank) % RIVER_EVERY == 0, (side, side - 1))


def _crop(exists: BoolArray, side: int, segments: int) -> Int32Array:
    """Keep the exits nearest the centre that are strongly connected, about `segments` of them."""
    exits = np.flatnonzero(exists).astype(np.int32)
    offset = np.arange(side, dtype=np.float32) - side // 2
    radius = np.hypot(offset[:, None] + 0.13, offset + 0.29).ravel()
    reach = np.maximum(radius[exits >> 2], radius[end_nodes(exits, side)])
    wanted, attempts = segments, []
    for _ in range(6):
        last = min(wanted, len(exits) - 1)
        attempts.append(_largest_component(exits[reach <= np.partition(reach, last)[last]], side))
        if abs(len(attempts[-1]) - segments) <= segments // 1000:
            break
        wanted += segments - len(attempts[-1])
    return min(attempts, key=lambda kept: abs(len(kept) - segments))


def _largest_component(exits: Int32Array, side: int) -> Int32Array:
    starts, ends, nodes = exits >> 2, end_nodes(exits, side), side * side
    offsets = offsets_of(np.bincount(starts, minlength=nodes)).astype(np.int32)
    _, labels = connected_components(csr_array((np.ones(len(ends)), ends, offsets), (nodes, nodes)), True, "strong")
    inside = labels == np.bincount(labels).argmax()
    return exits[inside[starts] & inside[ends]]


def _place_nodes(side: int, random: np.random.Generator) -> tuple[Float64Array, Float64Array]:
    """Blocks differ in size, streets sway over a few kilometres, and junctions sit a little off the line."""
    lines = np.cumsum(random.uniform(0.7, 1.3, (2, side)), axis=1)
    across, up = lines - lines[:, side // 2, None]
    sway = np.sin(np.arange(side) / np.array([[9.0], [12.0]]) + random.uniform(0, 6, (2, 1)))
    east = across[None, :] + 1.5 * sway[0][:, None] + random.normal(0, 0.05, (side, side))
    north = up[:, None] + 1.5 * sway[1][None, :] + random.normal(0, 0.05, (side, side))
    lat = CENTRE[1] + north.ravel() * BLOCK_M / METRES_PER_DEGREE[1]
    return CENTRE[0] + east.ravel() * BLOCK_M / METRES_PER_DEGREE[0] / np.cos(np.radians(lat)), lat


def _points(side: int, lon: Float64Array, lat: Float64Array, exits: Int32Array, bend: Float32Array) -> Float64Array:
    points = np.empty((len(exits), 3, 2))
    for index, nodes in ((0, exits >> 2), (2, end_nodes(exits, side))):
        points[:, index, 0], points[:, index, 1] = lon[nodes], lat[nodes]
    left = (points[:, 2] - points[:, 0])[:, ::-1] * (-1.3, 0.77)
    points[:, 1] = (points[:, 0] + points[:, 2]) / 2 + bend[:, None] * left
    return points.round(7)


def _lengths_m(points: Float64Array) -> Float32Array:
    steps = np.diff(points, axis=1) * METRES_PER_DEGREE
    east = steps[:, :, 0] * np.cos(np.radians(points[:, 1:2, 1]))
    return np.sqrt(east**2 + steps[:, :, 1] ** 2).sum(axis=1).astype(np.float32)

"""What the travel-time model knows of a network before it has seen a trip.

A route is a chain of segments and moves. The moves are numbered: every legal turn, then a stop on each segment, then
a start on each.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from roadgraph.arrays import Float32Array, UInt64Array
from roadgraph.keys import text_keys
from roadgraph.network.columns import distinct_texts, text_array
from roadgraph.network.geometry import polylines
from roadgraph.network.model import Network
from roadgraph.spatial.plane import Plane
from roadgraph.spatial.shapes import Shapes, shapes_of

COLUMNS = ("segment_id", "road_class", "geometry")
STRAIGHT, LEFT, RIGHT, U_TURN, STOP, START = range(6)
TURN_DEGREES, U_TURN_DEGREES = 35, 150


@dataclass(frozen=True)
class Streets:
    network: Network
    segment_id: pa.Array
    road_class: UInt64Array
    """A key for each segment's class."""
    plane: Plane
    shapes: Shapes

    @cached_property
    def ends(self) -> Float32Array:
        """Each segment's first x and y, and its last."""
        first, last = self.shapes.edges[self.shapes.offsets[:-1]], self.shapes.edges[self.shapes.offsets[1:] - 1]
        return np.column_stack([first["x"], first["y"], last["x"] + last["dx"], last["y"] + last["dy"]])

    @cached_property
    def move_kind(self) -> NDArray[np.int8]:
        edges, offsets, turns = self.shapes.edges, self.shapes.offsets, self.network.turns
        heading = np.degrees(np.arctan2(edges["dy"], edges["dx"]))
        angle = (heading[offsets[:-1]][turns.targets] - heading[offsets[1:] - 1][turns.sources()] + 180) % 360 - 180
        kinds = {U_TURN: abs(angle) > U_TURN_DEGREES, LEFT: angle > TURN_DEGREES, RIGHT: angle < -TURN_DEGREES}
        turn_kind = np.select(list(kinds.values()), list(kinds), STRAIGHT)
        return np.append(turn_kind, np.repeat([STOP, START], len(self.network))).astype(np.int8)

    @cached_property
    def free_pace(self) -> Float32Array:
        """Seconds a metre at the speed limit."""
        return np.float32(3.6) / self.network.speed_kph


def streets_of(segments: pa.Table, network: Network, plane: Plane | None = None) -> Streets:
    """`segments` has the `COLUMNS`, in the network's order. A model keeps the `plane` that it was trained on."""
    plane, lines = plane or Plane.around(network.lon, network.lat), polylines(segments["geometry"])
    classes, place = distinct_texts(segments["road_class"])
    shapes = shapes_of(lines.offsets, *plane.project(lines.lon, lines.lat))
    road_class = text_keys(text_array([f"class {name}" for name in classes]))[place]
    return Streets(network, segments["segment_id"].combine_chunks(), road_class, plane, shapes)

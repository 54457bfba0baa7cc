"""What the matcher knows of the network, laid out so that one step of a search reads one record."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from roadgraph.arrays import Float32Array
from roadgraph.network.model import Network
from roadgraph.spatial.shapes import Shapes

# `length` is on the plane and (x, y) is the end. `effort` is what a metre costs; `pace` is seconds a metre.
ROAD = np.dtype(
    [(name, np.float32) for name in ("length", "x", "y", "effort", "pace", "length_m")]
    + [("first_turn", np.uint32), ("end_turn", np.uint32)]
)
TURN = np.dtype([("target", np.uint32), ("cost", np.float32)])
FAST_KPH = 60
SLOW_ROAD_EFFORT = 0.3  # how much more a metre costs on a road of no speed than on a fast one
TURN_COST = 1.0  # in nats, of a right angle at a junction
U_TURN_COST = 4.0
U_TURN_BEND = 1.9  # one minus the cosine of 154 degrees


class Roads(NamedTuple):
    segments: NDArray[Any]
    turns: NDArray[Any]


def roads_of(network: Network, shapes: Shapes) -> Roads:
    first, last = shapes.edges[shapes.offsets[:-1]], shapes.edges[shapes.offsets[1:] - 1]
    segments = np.empty(len(network), ROAD)
    segments["length"], segments["length_m"] = shapes.length, network.length_m
    segments["x"], segments["y"] = last["x"] + last["dx"], last["y"] + last["dy"]
    # Relative to the network's own fast roads, so that one with no speeds has no slow ones.
    fast = min(FAST_KPH, network.speed_kph.max())
    segments["effort"] = 1 + SLOW_ROAD_EFFORT * np.maximum(1 - network.speed_kph / fast, 0)
    segments["pace"] = 3.6 / np.maximum(network.speed_kph, 1)
    segments["first_turn"], segments["end_turn"] = network.turn_offsets[:-1], network.turn_offsets[1:]

    sources, targets = network.turns.sources(), network.turn_targets
    (out_x, out_y), (in_x, in_y) = _heading(last), _heading(first)
    bend = np.maximum(1 - out_x[sources] * in_x[targets] - out_y[sources] * in_y[targets], 0)
    back = bend > U_TURN_BEND
    has_choice = np.bincount(sources[~back], minlength=len(network)) > 1
    turns = np.empty(len(targets), TURN)
    turns["target"] = targets
    turns["cost"] = np.where(back, U_TURN_COST, TURN_COST * bend * has_choice[sources])
    return Roads(segments, turns)


def _heading(edges: NDArray[Any]) -> tuple[Float32Array, Float32Array]:
    length = np.maximum(np.hypot(edges["dx"], edges["dy"]), 1e-6)
    return edges["dx"] / length, edges["dy"] / length

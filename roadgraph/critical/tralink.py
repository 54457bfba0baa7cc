"""TraLink2vec's walk weights, and the importance of a link that its classes are ranked by."""

import numpy as np

from roadgraph.arrays import Float32Array, Float64Array
from roadgraph.network.model import Network

SLOWEST_KPH = 1.0
SHORTEST_M = 1.0


def link_lengths(network: Network) -> Float64Array:
    """Lengths in metres, with a floor that keeps 1 / distance finite."""
    return np.maximum(network.length_m, SHORTEST_M).astype(np.float64)


def slowdown(network: Network, speed_kph: Float32Array) -> Float64Array:
    """Design speed over observed speed; 1 where the speed is unknown (NaN)."""
    return np.nan_to_num(network.speed_kph / np.maximum(speed_kph, SLOWEST_KPH).astype(np.float64), nan=1.0)


def link_importance(network: Network, flow_vph: Float32Array, speed_kph: Float32Array) -> Float64Array:
    """Flow times slowdown. A link of unknown flow (NaN) adds no demand."""
    return np.nan_to_num(flow_vph) * slowdown(network, speed_kph)


def tralink_weights(
    network: Network, flow_vph: Float32Array, speed_kph: Float32Array, alpha: float, beta: float
) -> tuple[Float32Array, Float32Array]:
    """Return each turn's static and dynamic weight, aligned with `network.turn_targets`.

    A step weighs static * (1/p, 1 or 1/q) + dynamic. NaN marks an unknown flow or speed, which counts as no change.
    """
    sources, targets = network.turns.sources(), network.turn_targets
    length = link_lengths(network)
    between = length[sources] + length[targets]
    mean = np.bincount(sources, between, len(network))[sources] / np.diff(network.turn_offsets)[sources]
    # A hundredth of the mean flow keeps the ratio finite, and leaves a way onto an empty link.
    moving = flow_vph[flow_vph > 0]
    flow = np.maximum(flow_vph, moving.mean(dtype=np.float64) / 100 if len(moving) else 1.0)
    dynamic = np.nan_to_num(flow[targets] / flow[sources], nan=1.0) * slowdown(network, speed_kph)[targets]
    return (alpha * between / mean).astype(np.float32), (beta * dynamic).astype(np.float32)

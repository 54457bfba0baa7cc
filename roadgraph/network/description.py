"""A network in a few lines of text."""

import numpy as np

from roadgraph.network.model import Network


def count_junctions(network: Network) -> int:
    return int(max(network.from_node.max(), network.to_node.max())) + 1


def total_km(network: Network) -> float:
    return round(float(network.length_m.sum(dtype=np.float64)) / 1000, 3)


def headline(network: Network) -> str:
    return f"{len(network):,} segments, {count_junctions(network):,} junctions, {total_km(network):,.1f} km"


def describe(network: Network) -> list[str]:
    from scipy.sparse import csgraph, csr_array

    turns = csr_array(
        (np.ones(len(network.turn_targets), np.bool_), network.turn_targets, network.turn_offsets), [len(network)] * 2
    )
    core = np.bincount(csgraph.connected_components(turns, connection="strong")[1]).max() / len(network)
    advice = ". Check the one-way column and the junctions" if core < 0.5 else ""
    return [
        f"{headline(network)}, {len(network.turn_targets):,} legal turns",
        f"lon {network.lon.min():.4f} to {network.lon.max():.4f}, "
        f"lat {network.lat.min():.4f} to {network.lat.max():.4f}",
        f"median {np.median(network.length_m):,.0f} m and {np.median(network.speed_kph):.0f} km/h",
        f"{core:.1%} of the segments can all reach each other{advice}",
    ]

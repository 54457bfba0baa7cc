"""What the audit's measures say about a network."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from roadgraph.arrays import BoolArray, Float64Array, Int64Array
from roadgraph.network.model import Network

BROKEN_BELOW = 0.8


class Measures(NamedTuple):
    """One value for each segment."""

    component: Int64Array
    pagerank: Float64Array
    triangles: Int64Array


def audit_tables(network: Network, ids: pa.Array, measures: Measures) -> tuple[pa.Table, pa.Table, dict[str, Any]]:
    """Return a row for each segment, a row for each island, and the facts. Component 0 is the largest."""
    component = _largest_first(measures.component)
    stranded = _stranded(network)
    segments = {"segment_id": ids, "component": component, "stranded": stranded}
    # Spark adds in no fixed order, so the last digits would differ from run to run.
    segments |= {"pagerank": measures.pagerank.astype(np.float32), "triangles": measures.triangles}
    _, first, sizes = np.unique(component, return_index=True, return_counts=True)
    islands: dict[str, Any] = {"component": component[first], "segments": sizes}
    islands["length_m"] = np.bincount(component, network.length_m)
    islands |= {"segment_id": ids.take(first), "lon": network.lon[first], "lat": network.lat[first]}
    facts: dict[str, Any] = {
        "islands": len(sizes) - 1,
        "island_segments": int(sizes[1:].sum()),
        "trapped_segments": int((stranded & (component == 0)).sum()),
        "triangles": int(measures.triangles.sum()) // 3,
    }
    facts["summary"] = (
        "{islands:,} islands of {island_segments:,} segments, {trapped_segments:,} more segments with no way in or "
        "out, {triangles:,} triangles"
    ).format(**facts)
    if (sound := 1 - stranded.mean()) < BROKEN_BELOW:
        facts["summary"] += f". Only {sound:.0%} of the segments reach each other: check the node ids and `oneway`"
    return pa.table(segments), pa.table(islands).slice(1), facts


def _largest_first(labels: Int64Array) -> Int64Array:
    _, first, inverse, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    return np.argsort(np.lexsort((first, -sizes)))[inverse]


def _stranded(network: Network) -> BoolArray:
    """Outside the largest strongly connected part. GraphFrames would need a round for each hop across the city."""
    matrix = csr_array(
        (np.ones(len(network.turn_targets)), network.turn_targets, network.turn_offsets), [len(network)] * 2
    )
    return _largest_first(connected_components(matrix, connection="strong")[1]) > 0

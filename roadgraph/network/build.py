"""From a table of segments to the network's arrays."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from roadgraph.arrays import offsets_of
from roadgraph.keys import text_keys
from roadgraph.network.model import Network


def build_network(segments: pa.Table, turn_rules: pa.Table | None = None) -> tuple[pa.Table, Network]:
    """Return `segments` (schema.SEGMENTS) in the network's order, and the network."""
    lines = shapely.from_wkb(segments["geometry"].to_numpy())
    lon, lat = shapely.get_coordinates(shapely.centroid(lines)).T
    key = text_keys(segments["segment_id"])
    order = np.lexsort((key, lon, np.floor(lat * 200)))
    segments = segments.take(order)
    ends = pa.chunked_array(segments["from_node"].chunks + segments["to_node"].chunks).combine_chunks()
    from_node, to_node = np.split(pc.dictionary_encode(ends).indices.to_numpy().copy(), 2)
    leaving = np.argsort(from_node, kind="stable").astype(np.int32)
    starts = offsets_of(np.bincount(from_node, minlength=to_node.max() + 1))
    counts = np.diff(starts)[to_node]
    offsets = offsets_of(counts)
    targets = leaving[np.repeat(starts[to_node] - offsets[:-1], counts) + np.arange(offsets[-1])]
    length_m, speed_kph = (segments[name].to_numpy().astype(np.float32) for name in ("length_m", "speed_kph"))
    network = Network(key[order], from_node, to_node, length_m, speed_kph, lon[order], lat[order], offsets, targets)
    return segments, network

"""Where the series are: their neighbours, their vectors, and the blocks of them that tasks take."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from roadgraph.arrays import Float32Array, Int64Array, UInt64Array
from roadgraph.config.embedding import EmbeddingSettings, WalkSettings
from roadgraph.forecast.design import Block
from roadgraph.forecast.nearby import nearest_stations, spatial_order, stations_along_roads
from roadgraph.keys import text_keys
from roadgraph.network.model import Network, SegmentLookup
from roadgraph.pipeline.context import Context
from roadgraph.pipeline.network.stored import load_network

MAX_BLOCK_SERIES = 1000
BLOCK_VALUES = 2_000_000
BLOCK_ROWS = 1_000_000
STATION_WALKS = WalkSettings(count=2, length=20)
STATION_VECTORS = EmbeddingSettings(dimensions=8)


class Places(NamedTuple):
    order: Int64Array
    keys: UInt64Array
    nearby: sparse.csr_array
    """Each station's possible neighbours. One with none may have any in its block."""
    constants: Mapping[str, Float32Array]

    def blocks(self, measures: Mapping[str, Float32Array], rows_a_series: int) -> Iterator[Block]:
        steps = next(iter(measures.values())).shape[1]
        size = max(1, min(MAX_BLOCK_SERIES, BLOCK_VALUES // steps, BLOCK_ROWS // rows_a_series))
        for own in np.array_split(self.order, -(-len(self.order) // size)):
            nearby = self.nearby[own]
            rows = np.concatenate([own, np.setdiff1d(nearby.indices, own)])
            allowed = nearby[:, rows].toarray()
            allowed[~allowed.any(axis=1)] = True
            np.fill_diagonal(allowed, False)
            constants = {name: values[own] for name, values in self.constants.items()}
            values = {name: values[rows] for name, values in measures.items()}
            yield Block(own.astype(np.int32), self.keys[own], allowed, constants, values)


def locate_series(context: Context, stations: pa.Array, attributes: pa.Table) -> Places:
    lon, lat = (attributes[name].to_numpy() for name in ("lon", "lat"))
    keys = text_keys(stations) + np.uint64(context.config.seed)
    if "network" not in context.upstream:
        return Places(spatial_order(lon, lat), keys, nearest_stations(lon, lat), {})
    network = load_network(context.upstream["network"])
    if context.config.forecast.source == "traffic":
        segment = SegmentLookup(network.key).find(stations)
        lon, lat = network.lon[segment], network.lat[segment]
    else:
        from roadgraph.pipeline.trips.stored import snap

        segment, placed = np.full(len(stations), -1, np.int32), np.isfinite(lon + lat)
        radius_m = context.config.forecast.snap_radius_m
        segment[placed] = snap(context.upstream["index"], lon[placed], lat[placed], radius_m)[0]
    is_on_road = segment >= 0
    context.facts["stations_on_network"] = int(is_on_road.sum())
    nearby = stations_along_roads(network, segment) + nearest_stations(lon, lat).multiply(~is_on_road[:, None])
    constants = {}
    if is_on_road.any():
        vectors = np.where(is_on_road[:, None], _street_vectors(context, network)[segment], np.nan)
        constants = {f"vector_{axis}": column for axis, column in enumerate(vectors.T)}
    return Places(spatial_order(lon, lat), keys, sparse.csr_array(nearby), constants)


def _street_vectors(context: Context, network: Network) -> Float32Array:
    """The `embed` stage's vectors have seen the backtest's trips, so these come from the streets alone."""
    from roadgraph.pipeline.embedding.engine import embed_on_cluster
    from roadgraph.walks.models import node2vec_model

    return embed_on_cluster(context, node2vec_model(1, 1), STATION_WALKS, STATION_VECTORS)

"""The vectors that are compared, and the sweeps of multiview's settings."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roadgraph.arrays import Float32Array
from roadgraph.config.embedding import EmbeddingSettings, WalkSettings
from roadgraph.embedding.local import embed_network
from roadgraph.network.model import Network
from roadgraph.network.routes import Routes
from roadgraph.walks.attributes import attribute_view
from roadgraph.walks.models import DEEPWALK, WalkModel, multiview_model, node2vec_model

# With p = q = 1, node2vec would be DeepWalk. These are its authors' settings for finding neighbourhoods.
NODE2VEC = node2vec_model(1, 0.5)
SWEEPS: dict[str, tuple[float, ...]] = {
    "walks.eta": (0, 0.2, 0.5, 0.8, 1),
    "walks.length": (10, 60),
    "walks.count": (3, 20),
    "embedding.window": (2, 10),
    "embedding.dimensions": (12, 64),
}


class Variant(NamedTuple):
    method: str
    walks: WalkSettings
    embedding: EmbeddingSettings

    def setting(self, key: str) -> float:
        section, name = key.split(".")
        return getattr(getattr(self, section), name)

    def with_setting(self, key: str, value: float) -> "Variant":
        section, name = key.split(".")
        return self._replace(**{section: getattr(self, section).model_copy(update={name: value})})


def sweep_variants(multiview: Variant) -> list[tuple[str, float, Variant]]:
    """Change one setting at a time. Each sweep includes the value that `multiview` has."""
    values = {key: sorted({*values, multiview.setting(key)}) for key, values in SWEEPS.items()}
    return [(key, value, multiview.with_setting(key, value)) for key in SWEEPS for value in values[key]]


def variant_vectors(
    variant: Variant, network: Network, counts: Float32Array, routes: Callable[[], Routes], seed: int
) -> Float32Array:
    """`counts` and `routes` are those of the trips before the cut. No method is told a time or a speed driven."""
    walks, settings = variant.walks, variant.embedding
    source: WalkModel | Routes
    match variant.method:
        case "none":
            return np.empty((len(network), 0), np.float32)
        case "random":
            return np.random.default_rng(seed).standard_normal((len(network), settings.dimensions), np.float32)
        case "trips":
            source = routes()
        case "deepwalk":
            source = DEEPWALK
        case "node2vec":
            source = NODE2VEC
        case "node2vec_attributes":
            source = replace(NODE2VEC, attributes=attribute_view(network, counts, walks.attributes))
        case "multiview_two_views":
            source = multiview_model(network, counts, walks.model_copy(update={"attributes": 0}))
        case _:
            source = multiview_model(network, counts, walks)
    return embed_network(network, source, walks, settings, seed)

"""Partitions, walks and segment vectors."""

from collections.abc import Sequence

from roadgraph.config import Config
from roadgraph.errors import ConfigError
from roadgraph.pipeline.stage import Stage, has_traffic, has_trips


def _embed_needs(config: Config) -> Sequence[str]:
    method, trips = config.walks.method, has_trips(config)
    if method == "trips" and not trips:
        raise ConfigError("walks.method = 'trips' needs trips. Pass --gps or --routes.")
    if method == "tralink" and not has_traffic(config):
        raise ConfigError("walks.method = 'tralink' needs traffic. Pass --gps or --routes, or set input.state.")
    sources = {"multiview": ["turn_counts"] if trips else [], "trips": ["routes"], "tralink": ["traffic"]}
    return ["network", "partition", *sources.get(method, [])]


STAGES = (
    Stage(
        "partition",
        "roadgraph.pipeline.embedding.partition",
        needs=lambda config: ["network"],
        settings=("partition.max_segments",),
    ),
    Stage(
        "embed",
        "roadgraph.pipeline.embedding.embed",
        wanted=lambda config: config.input.network is not None,
        needs=_embed_needs,
        settings=("seed", "partition", "walks", "embedding", "critical.alpha", "critical.beta"),
    ),
)

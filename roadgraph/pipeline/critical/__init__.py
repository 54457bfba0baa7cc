"""Critical links and closures."""

from collections.abc import Sequence

from roadgraph.config import Config
from roadgraph.config.critical import EMBEDDING_METHODS
from roadgraph.errors import ConfigError
from roadgraph.pipeline.stage import Stage, has_traffic, has_trips

CLOSURE_SETTINGS = ("seed", "timezone", "traffic", "critical.sources", "critical.detour_m")


def _traffic_stages(config: Config) -> list[str]:
    if not has_traffic(config):
        raise ConfigError("This job needs traffic. Pass --gps F, --routes F or --state F, or name one under [input].")
    return ["network", "traffic"]


def _ranking_needs(config: Config) -> Sequence[str]:
    trains = any(method in EMBEDDING_METHODS for method in config.critical.all_methods)
    return _traffic_stages(config) + (["partition"] if trains else [])


def _closures_need(config: Config) -> Sequence[str]:
    if config.input.closures is None:
        raise ConfigError("This job needs a table of scenarios. Pass --closures F, or name it under [input.closures].")
    return _traffic_stages(config) + (["routes"] if has_trips(config) else [])


STAGES = (
    Stage(
        "critical",
        "roadgraph.pipeline.critical.rank",
        wanted=has_traffic,
        needs=_ranking_needs,
        settings=("seed", "critical", "partition"),
    ),
    Stage(
        "critical_comparison",
        "roadgraph.pipeline.critical.compare",
        wanted=lambda config: has_traffic(config) and config.critical.compare,
        needs=lambda config: [*_traffic_stages(config), "critical"],
        settings=("seed", "critical.sources"),
    ),
    Stage(
        "closures",
        "roadgraph.pipeline.critical.closures",
        wanted=lambda config: config.input.closures is not None,
        needs=_closures_need,
        inputs=("closures",),
        settings=CLOSURE_SETTINGS,
    ),
)

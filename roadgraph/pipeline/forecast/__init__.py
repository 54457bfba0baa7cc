"""Flow forecasts."""

from collections.abc import Sequence

from roadgraph.config import Config
from roadgraph.errors import ConfigError
from roadgraph.pipeline.stage import Stage


def _needs(config: Config) -> Sequence[str]:
    if config.forecast.source == "traffic":
        if config.input.state is None and config.traffic.days != "dated":
            raise ConfigError("Pooled slots have no dates to forecast from. Set traffic.days = 'dated'.")
        return ("network", "partition", "traffic")
    if config.input.counts is None:
        raise ConfigError("This job needs counts. Pass --counts F, or name them under [input.counts].")
    return ("network", "partition", "index") if config.input.network else ()


STAGES = (
    Stage(
        "forecast",
        "roadgraph.pipeline.forecast.stage",
        wanted=lambda config: config.input.counts is not None or config.forecast.source == "traffic",
        needs=_needs,
        inputs=("counts", "stations"),
        settings=("forecast", "tuning", "seed", "timezone", "date", "partition"),
    ),
)

"""The stage graph: every job's stages, and the order in which a config runs them."""

from collections.abc import Sequence

from roadgraph.config import Config
from roadgraph.errors import ConfigError
from roadgraph.pipeline import audit, cases, critical, embedding, eta, forecast, network, removal, trips
from roadgraph.pipeline.stage import Stage

JOBS = (network, embedding, trips, critical, eta, forecast, removal, cases, audit)
STAGES = {stage.name: stage for job in JOBS for stage in job.STAGES}


def plan(config: Config, only: Sequence[str] | None = None) -> list[Stage]:
    """Return the stages in `only`, or all that the config's inputs call for, each after those that it needs."""
    ordered: dict[str, Stage] = {}

    def add(name: str) -> None:
        if name not in STAGES:
            raise ConfigError(f"There is no stage '{name}'. The stages are: {', '.join(STAGES)}.")
        if name not in ordered:
            for needed in STAGES[name].needs(config):
                add(needed)
            ordered[name] = STAGES[name]

    for name in only or [name for name, stage in STAGES.items() if stage.wanted(config)]:
        add(name)
    if not ordered:
        raise ConfigError("The config names no input. Add one, such as [input.network] with a path.")
    return list(ordered.values())

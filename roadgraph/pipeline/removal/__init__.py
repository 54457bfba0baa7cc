"""Forecasting which links will vanish."""

from collections.abc import Sequence
from operator import attrgetter

from roadgraph.config import Config
from roadgraph.errors import ConfigError
from roadgraph.pipeline.stage import Stage, has_trips

SPLIT = ("removal.train_until", "removal.test_from", "removal.test_until")


def _has_snapshots(config: Config) -> bool:
    return config.removal.turns is not None or config.input.snapshots is not None


def _needs_snapshots(config: Config) -> Sequence[str]:
    return ("turn_snapshots",) if config.removal.turns else ("snapshots",)


def _needs_a_snapshot_file(config: Config) -> Sequence[str]:
    if config.input.snapshots is None:
        raise ConfigError(
            "This job needs snapshots. Pass --snapshots FILE or name it under [input.snapshots], "
            'or set removal.turns to "day" or "week" to take them from trips.'
        )
    return ()


def _needs_trips(config: Config) -> Sequence[str]:
    if not config.removal.turns or not has_trips(config):
        raise ConfigError('Snapshots of turns need removal.turns ("day" or "week"), a network, and GPS or routes.')
    return ("network", "partition", "routes")


def _on_snapshots(name: str, module: str, settings: Sequence[str], asked: str | None = None) -> Stage:
    """Declare a stage that reads the snapshots. `asked` is the setting under `[removal]` that turns it on."""

    def wanted(config: Config) -> bool:
        return bool(attrgetter(asked)(config.removal)) if asked else _has_snapshots(config)

    return Stage(name, f"{__name__}.{module}", wanted, _needs_snapshots, settings=("seed", *settings))


RISK_STAGES = (
    _on_snapshots("removal", "risk", (*SPLIT, "removal.method", "removal.features", "removal.max_rows", "tuning")),
    _on_snapshots("removal_study", "study", (*SPLIT, "removal.study"), "study.enabled"),
    _on_snapshots("roll_forward", "roll_forward", (*SPLIT, "removal.roll_forward"), "roll_forward.enabled"),
    _on_snapshots("scenarios", "scenarios", ("removal.scenarios",), "scenarios.targets"),
)
STAGES = (
    Stage(
        "snapshots",
        "roadgraph.pipeline.removal.snapshots",
        needs=_needs_a_snapshot_file,
        inputs=("snapshots", "nodes"),
        settings=("timezone", "date", "removal.group_by", "removal.season"),
        uses_spark=False,
    ),
    Stage(
        "turn_snapshots",
        "roadgraph.pipeline.removal.turns",
        needs=_needs_trips,
        settings=("seed", "timezone", "date", "removal.turns", "removal.season", "walks", "embedding"),
    ),
    *RISK_STAGES,
)

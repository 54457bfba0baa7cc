"""How a stage is declared. Declarations import no heavy library, so that a run with nothing to do ends at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from roadgraph.config import Config


@dataclass(frozen=True)
class Stage:
    name: str
    module: str
    """The module whose `run(context)` does the work. It is imported only when the stage runs."""
    wanted: Callable[[Config], bool] = lambda config: False
    """Whether `roadgraph run` does the stage for its own sake, not only for another that needs it."""
    needs: Callable[[Config], Sequence[str]] = lambda config: ()
    """The stages whose output it reads. May raise ConfigError where the config cannot serve the stage."""
    inputs: tuple[str, ...] = ()
    """The `[input]` entries that it reads, where they are given."""
    settings: tuple[str, ...] = ()
    """The dotted config keys or sections on which its result depends."""
    outside: Callable[[Config], Any] = lambda config: None
    """State other than the inputs on which its result depends, as JSON values."""
    uses_spark: bool = True


def has_trips(config: Config) -> bool:
    return config.input.gps is not None or config.input.routes is not None


def has_traffic(config: Config) -> bool:
    return has_trips(config) or config.input.state is not None

"""The Python entry points. They import late, so that `import roadgraph` stays instant on executors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from roadgraph.config import Config
    from roadgraph.results import Results


def run(config: Config | Mapping[str, Any] | str | PathLike[str], only: Sequence[str] | None = None) -> Results:
    """Run every job whose inputs `config` names, or the stages in `only`, and return the results.

    `config` is the path of a TOML file, or the same content as a dict.
    """
    from roadgraph.config import load_config
    from roadgraph.pipeline.runner import run_pipeline
    from roadgraph.results import Results

    return Results(run_pipeline(load_config(config), only))


def open(directory: str | PathLike[str]) -> Results:
    """Return the results that were last published in `directory`. No JVM starts."""
    from roadgraph.pipeline.store.runs import RunStore
    from roadgraph.results import Results

    return Results(RunStore(str(directory)).open())

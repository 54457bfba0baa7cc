"""The flags that job commands share, and how a job's flags become a run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from roadgraph.config import Config
    from roadgraph.pipeline.store.runs import Run

Out = Annotated[str | None, typer.Option("--out", metavar="DIR", help="The folder or URI for the results.")]
ConfigFile = Annotated[str | None, typer.Option("--config", metavar="F", help="A TOML config; flags override it.")]
Assignments = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="One setting; repeatable.")]
NetworkFile = Annotated[str | None, typer.Option("--network", metavar="F", help="The street network.")]
GpsFiles = Annotated[str | None, typer.Option("--gps", metavar="F", help="GPS fixes: a file, a folder or a glob.")]
RouteFiles = Annotated[str | None, typer.Option("--routes", metavar="F", help="Trips already matched to segments.")]


def job_config(config_file: str | None, assignments: Sequence[str] | None, flags: Mapping[str, Any]) -> Config:
    """Lay the flags that were given, by their dotted keys, and then each `--set`, over the config file."""
    from roadgraph.config.load import load_config, parse_assignment

    given = {key: value for key, value in flags.items() if value is not None}
    return load_config(config_file, given | dict(map(parse_assignment, assignments or ())))


def run_job(config: Config, stages: Sequence[str] | None) -> Run:
    """Run `stages` with all that they need, and print a line about each."""
    from roadgraph.pipeline.runner import run_pipeline

    run = run_pipeline(config, stages)
    for name, output in run.stages.items():
        if "summary" in output.facts:
            print(f"{name}: {output.facts['summary']}")
    tables = sorted({table for output in run.stages.values() for table in output.table_names()})
    print(f"Tables in {run.tables_location}: {', '.join(tables)}")
    print(f"Report: {run.report_location}")
    return run

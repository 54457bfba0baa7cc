"""`roadgraph run`."""

from typing import Annotated

import typer

from roadgraph.cli.jobs import Assignments, Out, job_config, run_job

app = typer.Typer()


@app.command()
def run(
    config: Annotated[str, typer.Argument(metavar="CONFIG.toml")],
    only: Annotated[str | None, typer.Option(metavar="STAGE,...", help="These stages, and what they need.")] = None,
    date: Annotated[str | None, typer.Option(metavar="DAY", help="Run as of this day, YYYY-MM-DD.")] = None,
    out: Out = None,
    assignments: Assignments = None,
) -> None:
    """Run every job whose inputs the config names."""
    stages = [name.strip() for name in only.split(",")] if only else None
    run_job(job_config(config, assignments, {"out": out, "date": date}), stages)

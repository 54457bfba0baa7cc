"""`roadgraph run`, `runs` and `audit`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from roadgraph.cli.jobs import Assignments, ConfigFile, NetworkFile, Out, job_config, run_job
from roadgraph.errors import ConfigError

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]

app = typer.Typer()


@app.command()
def run(
    config: Annotated[str, typer.Argument(metavar="CONFIG.toml")],
    only: Annotated[str | None, typer.Option(metavar="STAGE,...", help="These stages, and what they need.")] = None,
    date: Annotated[str | None, typer.Option(metavar="DAY", help="Run as of this day, YYYY-MM-DD.")] = None,
    out: Out = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Run every job whose inputs the config names."""
    stages = [name.strip() for name in only.split(",")] if only else None
    flags = {"out": out, "date": date}
    if not as_json:
        run_job(job_config(config, assignments, flags), stages)
        return
    from roadgraph.pipeline.runner import run_pipeline
    from roadgraph.pipeline.summary import Summary

    summary = Summary()
    try:
        run_pipeline(job_config(config, assignments, flags), stages, summary=summary)
    except Exception as error:
        summary.end(error)
        raise
    finally:
        print(json.dumps(asdict(summary)))


@app.command()
def runs(
    directory: Annotated[str, typer.Argument(metavar="DIR")],
    rollback: Annotated[
        bool, typer.Option("--rollback", help="Publish the good run before the published one.")
    ] = False,
    publish: Annotated[str | None, typer.Option(metavar="RUN", help="Publish this run, even a rejected one.")] = None,
    remove: Annotated[str | None, typer.Option(metavar="RUN", help="Delete this run's own files.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the runs in DIR, newest first, or change which one is published."""
    from roadgraph.pipeline import history
    from roadgraph.pipeline.store.runs import RunStore

    if rollback + bool(publish) + bool(remove) > 1:
        raise ConfigError("Give only one of --rollback, --publish and --remove.")
    store = RunStore(directory)
    if rollback or publish:
        history.publish_run(store, publish)
    if remove:
        history.remove_run(store, remove)
    published = store.published_id()
    rows = [
        {
            "run_id": run.run_id,
            "day": str(run.day),
            "status": "published" if run.run_id == published else run.status,
            "stages": list(run.stages),
        }
        for run in history.list_runs(store)
    ]
    if as_json:
        print(json.dumps(rows))
        return
    for row in rows:
        print(f"{row['run_id']}  {row['day']}  {row['status']:<9}  {', '.join(row['stages'])}")


@app.command()
def audit(
    network: NetworkFile = None, out: Out = None, config: ConfigFile = None, assignments: Assignments = None
) -> None:
    """Find islands and broken imports in a network, on GraphFrames."""
    run_job(job_config(config, assignments, {"input.network": network, "out": out}), ["audit"])

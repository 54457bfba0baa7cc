"""`roadgraph match`."""

import typer

from roadgraph.cli.jobs import Assignments, ConfigFile, GpsFiles, NetworkFile, Out, RouteFiles, job_config, run_job

app = typer.Typer()


@app.command()
def match(
    network: NetworkFile = None,
    gps: GpsFiles = None,
    routes: RouteFiles = None,
    out: Out = None,
    config: ConfigFile = None,
    assignments: Assignments = None,
) -> None:
    """Match GPS fixes to routes, and derive each segment's flow and speed."""
    flags = {"input.network": network, "input.gps": gps, "input.routes": routes, "out": out}
    run_job(job_config(config, assignments, flags), ["routes", "traffic"])

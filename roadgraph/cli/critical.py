"""`roadgraph critical` and `roadgraph closures`."""

from typing import Annotated

import typer

from roadgraph.cli.jobs import Assignments, ConfigFile, GpsFiles, NetworkFile, Out, RouteFiles, job_config, run_job

app = typer.Typer()

StateFiles = Annotated[str | None, typer.Option("--state", metavar="F", help="Flow and speed by segment.")]
Slots = Annotated[
    list[str] | None, typer.Option("--slot", metavar="SLOT", help="A slot's name or a time such as 8:30; repeatable.")
]
Compare = Annotated[bool, typer.Option("--compare", help="Also rank by every other method, and score them all.")]
Scenarios = Annotated[
    str | None,
    typer.Option("--closures", "--scenarios", metavar="F", help="A table of scenario, and segment_id or link_id."),
]


@app.command()
def critical(
    network: NetworkFile = None,
    gps: GpsFiles = None,
    routes: RouteFiles = None,
    state: StateFiles = None,
    slots: Slots = None,
    compare: Compare = False,
    out: Out = None,
    config: ConfigFile = None,
    assignments: Assignments = None,
) -> None:
    """Rank the segments by how much the network suffers without them."""
    inputs = {"input.network": network, "input.gps": gps, "input.routes": routes, "input.state": state}
    flags = inputs | {"critical.slots": slots or None, "critical.compare": compare or None, "out": out}
    settings = job_config(config, assignments, flags)
    run_job(settings, ["critical_comparison" if settings.critical.compare else "critical"])


@app.command()
def closures(
    network: NetworkFile = None,
    gps: GpsFiles = None,
    routes: RouteFiles = None,
    state: StateFiles = None,
    scenarios: Scenarios = None,
    out: Out = None,
    config: ConfigFile = None,
    assignments: Assignments = None,
) -> None:
    """Say what each scenario of closed streets costs, and where its traffic goes."""
    inputs = {"input.network": network, "input.gps": gps, "input.routes": routes, "input.state": state}
    run_job(job_config(config, assignments, inputs | {"input.closures": scenarios, "out": out}), ["closures"])

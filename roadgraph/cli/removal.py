"""`roadgraph removal`."""

from typing import Annotated

import typer

from roadgraph.cli.jobs import Assignments, ConfigFile, GpsFiles, NetworkFile, Out, RouteFiles, job_config, run_job

app = typer.Typer()


@app.command()
def removal(
    snapshots: Annotated[str | None, typer.Option(metavar="F", help="The edges of each period.")] = None,
    nodes: Annotated[str | None, typer.Option(metavar="F", help="Node coordinates, for distances.")] = None,
    turns: Annotated[str | None, typer.Option(metavar="day|week", help="Take snapshots from trips instead.")] = None,
    network: NetworkFile = None,
    gps: GpsFiles = None,
    routes: RouteFiles = None,
    study: Annotated[bool, typer.Option("--study", help="Also run the paper's tests.")] = False,
    roll_forward: Annotated[bool, typer.Option("--roll-forward", help="Also run the long-range backtest.")] = False,
    downsize: Annotated[
        list[float] | None, typer.Option(metavar="TARGET", help="Simulate shrinking to this share or number of edges.")
    ] = None,
    rate: Annotated[list[float] | None, typer.Option(metavar="GAMMA", help="How fast to shrink; repeatable.")] = None,
    out: Out = None,
    config: ConfigFile = None,
    assignments: Assignments = None,
) -> None:
    """Forecast which edges of a network will be gone in the next period."""
    from roadgraph.pipeline.removal import RISK_STAGES

    flags = {
        "input.snapshots": snapshots,
        "input.nodes": nodes,
        "input.network": network,
        "input.gps": gps,
        "input.routes": routes,
        "removal.turns": turns or ("day" if (gps or routes) and not (snapshots or config) else None),
        "removal.study.enabled": study or None,
        "removal.roll_forward.enabled": roll_forward or None,
        "removal.scenarios.targets": downsize or None,
        "removal.scenarios.rates": rate or None,
        "out": out,
    }
    settings = job_config(config, assignments, flags)
    run_job(settings, [stage.name for stage in RISK_STAGES if stage.name == "removal" or stage.wanted(settings)])

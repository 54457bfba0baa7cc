"""`roadgraph forecast`."""

from typing import Annotated

import typer

from roadgraph.cli.jobs import Assignments, ConfigFile, NetworkFile, Out, job_config, run_job

app = typer.Typer()


@app.command()
def forecast(
    counts: Annotated[str | None, typer.Option(metavar="F", help="Counts by station and time.")] = None,
    horizon: Annotated[
        int | None, typer.Option(metavar="STEPS", help="How many steps of the data to forecast.")
    ] = None,
    measure: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="A column to forecast; repeatable. By default, all.")
    ] = None,
    stations: Annotated[str | None, typer.Option(metavar="F", help="The stations' coordinates and corridors.")] = None,
    network: NetworkFile = None,
    test_from: Annotated[str | None, typer.Option(metavar="TIME", help="Where the backtest starts.")] = None,
    out: Out = None,
    config: ConfigFile = None,
    assignments: Assignments = None,
) -> None:
    """Forecast counts or speeds, with intervals and a backtest against the seasonal naive forecast."""
    inputs = {"input.counts": counts, "input.stations": stations, "input.network": network}
    settings = {"forecast.horizon": horizon, "forecast.measures": measure or None, "forecast.test_from": test_from}
    run_job(job_config(config, assignments, inputs | settings | {"out": out}), ["forecast"])

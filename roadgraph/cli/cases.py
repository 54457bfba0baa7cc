"""`roadgraph cases`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from roadgraph.cli.jobs import Assignments, ConfigFile, NetworkFile, Out, job_config, run_job

if TYPE_CHECKING:
    import pyarrow as pa

    from roadgraph.pipeline.cases.desk import CaseDesk

app = typer.Typer()
cases = typer.Typer(help="Find the past incidents most like a new one, and what was done.", no_args_is_help=True)
app.add_typer(cases, name="cases")

Directory = Annotated[str, typer.Argument(metavar="DIR", help="The folder that `cases build --out` named.")]
Reading = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="How to read the file, such as day_first=true.")
]


@cases.command()
def build(
    log: Annotated[str | None, typer.Option("--cases", metavar="F", help="Past incidents, one a row.")] = None,
    response: Annotated[str | None, typer.Option(metavar="COLUMN,...", help="The columns of what was done.")] = None,
    network: NetworkFile = None,
    out: Out = None,
    config: ConfigFile = None,
    assignments: Assignments = None,
) -> None:
    """Build the library, and show the kind and the weight of each attribute."""
    flags = {"input.cases": log, "cases.response": response, "input.network": network, "out": out}
    run = run_job(job_config(config, assignments, flags), ["cases"])
    attributes = run.stage("cases").table("case_attributes").to_pylist()
    width = max([len("attribute"), *(len(row["attribute"]) for row in attributes)])
    if attributes:
        print(f"{'attribute':{width}}  kind      weight  known")
    for row in attributes:
        print("{attribute:{0}}  {kind:8}  {weight:6.1%}  {known:5.0%}  {note}".format(width, **row).rstrip())


@cases.command()
def query(
    directory: Directory,
    incidents: Annotated[str, typer.Option("--cases", metavar="F", help="The new incidents, one a row.")],
    reading: Reading = None,
) -> None:
    """Print, as CSV, the best cases for each incident. The first one's response is recommended."""
    _print_csv(_open(directory).query(_source(incidents, reading)))


@cases.command()
def feedback(
    directory: Directory,
    accept: Annotated[list[str] | None, typer.Option(metavar="CASE_ID", help="A case that helped; repeatable.")] = None,
    reject: Annotated[list[str] | None, typer.Option(metavar="CASE_ID", help="One that did not; repeatable.")] = None,
    retain: Annotated[str | None, typer.Option(metavar="F", help="New cases, with their responses.")] = None,
    query_id: Annotated[str | None, typer.Option("--query", metavar="ID", help="Noted with the verdicts.")] = None,
    reading: Reading = None,
) -> None:
    """Record verdicts on cases and retain new ones. With neither, print what has been recorded."""
    desk = _open(directory)
    if not (accept or reject or retain):
        _print_csv(desk.verdicts())
        return
    retained = desk.feedback(accept or (), reject or (), _source(retain, reading) if retain else None, query_id)
    print(f"{len(accept or ())} accepted, {len(reject or ())} rejected, {len(retained)} retained: {desk.feedback_path}")


@cases.command()
def evaluate(
    directory: Directory,
    share: Annotated[float, typer.Option(min=0, max=1, help="The latest share of the cases, to query with.")] = 0.2,
) -> None:
    """Replay the history in time order, and print as CSV how often the true response was offered."""
    _print_csv(_open(directory).evaluate(share))


def _open(directory: str) -> CaseDesk:
    import roadgraph

    return roadgraph.open(directory).cases()


def _source(path: str, reading: list[str] | None) -> dict[str, Any]:
    from roadgraph.config.load import parse_assignment

    given = {f"input.cases.{key}": value for key, value in map(parse_assignment, reading or ())}
    source = job_config(None, None, {"out": ".", "input.cases": path, **given}).input.cases if given else None
    return source.model_dump(exclude_unset=True) if source else {"path": path}


def _print_csv(table: pa.Table) -> None:
    from roadgraph.export.text import write_csv

    write_csv(table, sys.stdout.buffer)

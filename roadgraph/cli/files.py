"""`roadgraph check` and `roadgraph export`. Neither starts Spark."""

from typing import Annotated

import typer

from roadgraph.cli.jobs import Assignments, job_config
from roadgraph.errors import InputError

app = typer.Typer()


@app.command()
def check(
    config: Annotated[str, typer.Argument(metavar="CONFIG.toml", help="The config whose inputs to read.")],
    assignments: Assignments = None,
) -> None:
    """Say what is understood from each input of a config, and what is wrong."""
    from roadgraph.pipeline.graph import plan
    from roadgraph.readers.check import check_inputs

    loaded = job_config(config, assignments, {"out": "."})  # nothing is written, so the config need not name `out`
    errors = []
    for finding in check_inputs(loaded):
        print(f"input.{finding.name}: {finding.path}", *finding.lines, sep="\n  ")
        print(f"  wrong: {finding.error}" if finding.error else "  ok", flush=True)
        errors += [finding.error] if finding.error else []
    if errors:
        raise InputError(errors[0] + (f" ({len(errors)} inputs are wrong.)" if len(errors) > 1 else ""))
    print("A run would do:", ", ".join(stage.name for stage in plan(loaded)))


@app.command()
def export(
    directory: Annotated[str, typer.Argument(metavar="DIR", help="The folder that a job's --out named.")],
    table: Annotated[str, typer.Argument(metavar="TABLE", help="A result table, such as segments.")],
    file: Annotated[
        str, typer.Argument(metavar="FILE", help=".parquet, .csv, .gpkg or .geojson; for embeddings also .kv or .vec.")
    ],
    geometry: Annotated[bool, typer.Option("--geometry", help="Add the geometry to .parquet and .csv too.")] = False,
) -> None:
    """Write a result table to a file, in the format that its ending names."""
    import roadgraph

    print(f"{roadgraph.open(directory).export(table, file, geometry):,} rows written to {file}")

"""All commands, in the order that `--help` lists them."""

import typer

from roadgraph.cli import cases, critical, embed, eta, files, forecast, match, nightly, removal, simulate

app = typer.Typer(
    help="Graph processing for city road networks on Spark.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in (simulate, nightly, match, embed, critical, eta, forecast, removal, cases, files):
    app.add_typer(commands.app)

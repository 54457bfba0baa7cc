"""The command line. Commands import their work late, so that `--help` answers at once."""

import logging
import sys

from roadgraph.errors import RoadgraphError


def main(arguments: list[str] | None = None) -> None:
    from roadgraph.cli.app import app

    log = logging.getLogger("roadgraph")
    log.handlers = [logging.StreamHandler(sys.stderr)]
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app(arguments, prog_name="roadgraph")
    except RoadgraphError as error:
        print("error:", " ".join(str(error).splitlines()), file=sys.stderr)
        sys.exit(error.exit_code)

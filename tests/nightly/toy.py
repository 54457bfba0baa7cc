"""Two tiny jobs that stand in for real ones: `network` -> `double`, and `forecast`. Inputs are files of numbers."""

import json
import sys
import types
from pathlib import Path

import pyarrow as pa

from roadgraph.errors import InputError
from roadgraph.locations import open_file
from roadgraph.pipeline.stage import Stage
from tests.support import run_inline


def _numbers(source):
    with open_file(source.path) as file:
        words = file.read().split()
    if not all(word.isdigit() for word in words):
        raise InputError(f"{source.path}: not numbers.")
    return [int(word) for word in words]


def _network(context):
    context.out.blob("early", b"written before the input is read")
    numbers = _numbers(context.config.input.network)
    context.out.table("segments", pa.table({"n": numbers}))
    context.facts["segments"] = len(numbers)


def _double_part(out, item):
    out.table("doubles", pa.table({"n": [2 * item[1]]}), item[0])


def _double(context):
    context.map(_double_part, enumerate(context.upstream["network"].table("segments")["n"].to_pylist()))
    context.facts["started_from"] = context.previous and str(context.previous.day)


def _forecast(context):
    error = _numbers(context.config.input.counts)[0] / 100
    context.out.table("forecasts", pa.table({"n": [error]}))
    context.facts["backtest_wape"] = error


STAGES = {
    stage.name: stage
    for stage in (
        Stage("network", "toy_network", inputs=("network",), uses_spark=False),
        Stage(
            "double", "toy_double", lambda c: bool(c.input.network), lambda c: ["network"], settings=("seed", "date")
        ),
        Stage("forecast", "toy_forecast", lambda c: bool(c.input.counts), inputs=("counts",), settings=("seed",)),
    )
}
WORK = {"network": _network, "double": _double, "forecast": _forecast}


class Toy:
    """A folder with the toy inputs and a store. `ran` lists the stages that the last run did."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.out, self.ran = folder, folder / "out", []
        self.before_stage = lambda name, context: None
        for module in ("graph", "carry"):
            monkeypatch.setattr(f"roadgraph.pipeline.{module}.STAGES", STAGES)
        monkeypatch.setattr("roadgraph.pipeline.report.write.Report.html", lambda report: b"<p>fine</p>")
        for name in WORK:
            module = types.SimpleNamespace(run=lambda context, name=name: self._do(name, context))
            monkeypatch.setitem(sys.modules, f"toy_{name}", module)
        self.write("network", "1 2 3 4")
        self.write("counts", "10")

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def config(self, inputs=("network",), **settings):
        return {"out": str(self.out), "input": {name: str(self.folder / name) for name in inputs}, **settings}

    def run(self, inputs=("network",), only=None, **settings):
        self.ran = []
        return run_inline(self.config(inputs, **settings), only)

    def summary(self):
        return json.loads((self.out / "last_run.json").read_text())

    def files(self):
        return {path: path.read_bytes() for path in (self.out / "runs").rglob("*") if path.is_file()}

    def _do(self, name, context):
        self.ran.append(name)
        self.before_stage(name, context)
        WORK[name](context)


def doubles(results):
    return results.table("doubles")["n"].to_pylist()


def stored(results, stage, table):
    return Path(results.run.stage(stage).locations(table)[0])

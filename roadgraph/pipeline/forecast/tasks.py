"""What the executors do for one measure: build each block's rows, fit the models, and apply them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from roadgraph.arrays import Float32Array
from roadgraph.pipeline.store.files import StageOutput, Writer
from roadgraph.tuning.space import Params
from roadgraph.tuning.training import Objective, Samples, fit, load_model, model_bytes, predict

if TYPE_CHECKING:
    from roadgraph.forecast.calendar import Calendar
    from roadgraph.forecast.design import Cases
    from roadgraph.forecast.periods import Periods

WORK = "forecast-work/"


class Fit(NamedTuple):
    """A model, trained on the rows of `rows` whose targets come before the step `until`."""

    name: str
    rows: str
    until: int
    objective: Objective
    params: Params


class RowFiles(NamedTuple):
    """Each block's rows: `learn`, a `sample` of those for tuning, `validation`, `test` and `future`."""

    stored: StageOutput
    blocks: int
    power: int
    """Of the error that is minimised."""
    columns: Sequence[int] | None = None

    def cases(self, rows: str, block: int) -> Cases:
        from roadgraph.forecast.design import Cases

        return Cases(**self.stored.arrays(f"{WORK}{rows}/{block}", Cases._fields))

    def features(self, rows: str, block: int) -> Float32Array:
        features = self.stored.arrays(f"{WORK}{rows}/{block}", ["features"])["features"]
        return features if self.columns is None else features.take(self.columns, axis=1)

    def outputs(self, rows: str, block: int) -> dict[str, Float32Array]:
        return self.stored.arrays(f"{WORK}{rows}-outputs/{block}")

    def samples(self, rows: str, since: int, until: int, blocks: Sequence[int] | None = None) -> Samples:
        """Weights undo the scaling, so that the loss is that of the values themselves."""
        parts = []
        for block in range(self.blocks) if blocks is None else blocks:
            cases = self.cases(rows, block)
            residual, weight = (cases.actual - cases.base) / cases.scale, cases.scale**self.power
            chosen = (cases.target >= since) & (cases.target < until)
            parts.append((self.features(rows, block)[chosen], np.clip(residual[chosen], -20, 20), weight[chosen]))
        return Samples(*map(np.concatenate, zip(*parts, strict=True)))


def build_rows(
    stored: StageOutput,
    calendar: Calendar,
    periods: Periods,
    kind: str,
    shares: tuple[float, float],
    out: Writer,
    number: int,
) -> tuple[list[str], int]:
    """Write a block's rows, and return the features' names and how many rows precede the backtest."""
    from roadgraph.forecast.design import Block, Designer, feature_matrix

    def write(rows: str, features: Float32Array, cases: Cases) -> None:
        out.arrays(f"{WORK}{rows}/{number}", {"features": features, **cases._asdict()})

    block = Block.from_arrays(stored.arrays(f"{WORK}block/{number}"))
    designer = Designer(block, calendar, periods, kind)
    for rows, design in (("test", designer.backtest), ("future", designer.future)):
        columns, cases = design()
        write(rows, feature_matrix(columns), cases)
    columns, cases = designer.learning(shares[0])
    features, names = feature_matrix(columns), list(columns)
    write("learn", features, cases)
    early = np.flatnonzero(cases.target < periods.cut)
    sample = early[np.random.default_rng(number).random(len(early)) < shares[1]]
    write("sample", features[sample], cases.take(sample))
    validation = early[cases.target[early] >= periods.validation]
    write("validation", features[validation], cases.take(validation))
    return names, len(early)


def fit_model(files: RowFiles, seed: int, out: Writer, job: Fit) -> None:
    samples = files.samples(job.rows, 0, job.until)
    if len(samples.target):
        out.blob(f"{WORK}model/{job.name}", model_bytes(fit(samples, job.objective, job.params, seed)), ".ubj")


def apply_models(files: RowFiles, models: Mapping[str, Sequence[str]], out: Writer, item: tuple[str, int]) -> None:
    """Apply the models named for a kind of rows to one block of them. One that had no rows to learn from gives 0."""
    rows, block = item
    features = files.features(rows, block)
    outputs = {name: np.zeros(len(features), np.float32) for name in models[rows]}
    for name in outputs:
        if files.stored.has(f"{WORK}model/{name}"):
            outputs[name] = predict(load_model(files.stored.blob(f"{WORK}model/{name}")), features)
    out.arrays(f"{WORK}{rows}-outputs/{block}", outputs)

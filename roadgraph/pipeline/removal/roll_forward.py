"""The `roll_forward` stage: the long-range backtest, from each test period."""

from functools import partial
from typing import Any

import pyarrow as pa

from roadgraph.errors import InputError
from roadgraph.pipeline.context import Context
from roadgraph.pipeline.removal.stored import backtest_split, load_series, stored_snapshots
from roadgraph.pipeline.store.files import StageOutput
from roadgraph.removal.roll_forward import roll_forward


def run(context: Context) -> None:
    config, starts = context.config, backtest_split(context).test
    if not starts:
        raise InputError("The roll-forward needs three periods in a row: to learn from, to start from and to score.")
    task = partial(_roll, stored_snapshots(context), config.removal.roll_forward.periods, config.seed)
    table = pa.Table.from_pylist([row for rows in context.cluster.map(task, starts, "roll-forward") for row in rows])
    context.out.table("roll_forward_backtest", table)
    steps = table.to_pandas()
    last = int(steps["step"].max())
    jaccard = steps[steps["step"] == last].groupby("model", sort=False)["jaccard"].mean().to_dict()
    scores = ", ".join(f"{model} {score:.3f}" for model, score in jaccard.items())
    summary = f"backtest, given the real new edges and edge counts; Jaccard similarity after {last} periods: {scores}"
    context.facts.update(steps=last, jaccard=jaccard, summary=summary)


def _roll(snapshots: StageOutput, horizon: int, seed: int, start: int) -> list[dict[str, Any]]:
    return list(roll_forward(load_series(snapshots), start, horizon, seed))

"""Scores with confidence intervals, from a bootstrap that resamples clusters of like cases."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from roadgraph.arrays import Float64Array

RESAMPLES = 2000
CONFIDENCE = 0.95
FIGURES = ("score", "lower", "upper", "difference", "difference_lower", "difference_upper")
SCORES = pa.schema([("task", pa.string()), ("metric", pa.string()), *((name, pa.float64()) for name in FIGURES)])
SCORES = SCORES.append(pa.field("cases", pa.int64()))


class Losses(NamedTuple):
    """[draws, clusters]. A draw is one training set; a cluster holds cases whose errors go together."""

    total: Float64Array
    cases: Float64Array


Scorecard = dict[tuple[str, str], Losses]  # by task and metric


def losses_of(draws: Sequence[tuple[NDArray[Any], NDArray[Any]]], clusters: int) -> Losses:
    """Each draw gives its cases' clusters and their losses."""
    return Losses(
        np.array([np.bincount(cluster, loss, clusters) for cluster, loss in draws]),
        np.array([np.bincount(cluster, minlength=clusters) for cluster, _ in draws], np.float64),
    )


def resampled(losses: Losses, metric: str) -> Float64Array:
    """Return the score, and then each resample's. All methods meet the same resamples, so differences are paired."""
    random = np.random.default_rng(0)
    draws, clusters = (
        np.vstack([np.ones(size), random.multinomial(size, np.full(size, 1 / size), RESAMPLES)])
        for size in losses.total.shape
    )
    total, cases = ((draws @ values * clusters).sum(axis=1) for values in losses)
    means = total[cases > 0] / cases[cases > 0]
    return np.sqrt(means) if metric.startswith("rmse") else means


def score_rows(card: Scorecard, reference: Scorecard) -> list[dict[str, Any]]:
    """A `difference` is the score less the reference's. Every metric is an error, so above 0 is worse."""
    rows, tails = [], [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
    for (task, metric), losses in card.items():
        scores = resampled(losses, metric)
        differences = scores - resampled(reference[task, metric], metric)
        figures = [float(value) for x in (scores, differences) for value in (x[0], *np.quantile(x[1:], tails))]
        cases = int(losses.cases.sum() / len(losses.cases))
        rows.append({"task": task, "metric": metric, "cases": cases, **dict(zip(FIGURES, figures, strict=True))})
    return rows


def scores_table(
    cards: Sequence[tuple[Mapping[str, Any], Scorecard]], labels: pa.Schema, reference: Scorecard
) -> pa.Table:
    rows = [{**label, **row} for label, card in cards for row in score_rows(card, reference)]
    return pa.Table.from_pylist(rows, pa.unify_schemas([labels, SCORES]))


def as_text(evaluation: pa.Table) -> str:
    """Lay out each method's main score on each task, for a terminal."""
    rows = [row for row in evaluation.to_pylist() if row["metric"] not in ("mae_s", "rmse_s")]
    columns = list(dict.fromkeys((row["task"], row["metric"]) for row in rows))
    lines = {label: [column[at] for column in columns] for at, label in enumerate(("task", "error"))}
    for row in rows:
        score = f"{row['score']:.2f}" if row["metric"] == "mae_kph" else f"{row['score']:.2%}"
        mark = "+" if row["difference_lower"] > 0 else "-" if row["difference_upper"] < 0 else ""
        lines.setdefault(row["method"], []).append(f"{score} {mark}")
    text = [f"{label:<22}{''.join(f'{cell:<12}' for cell in cells)}".rstrip() for label, cells in lines.items()]
    return "\n".join([*text, f"+ is worse than the first method and - is better, at {CONFIDENCE:.0%} confidence."])

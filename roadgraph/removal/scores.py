"""How well risks foretold the removals."""

from typing import Any

from numpy.typing import NDArray
from sklearn.metrics import average_precision_score, roc_auc_score

from roadgraph.arrays import BoolArray

Scores = dict[str, float | None]


def ranking_scores(removed: BoolArray, score: NDArray[Any]) -> Scores:
    """Score an order of the edges. Neither figure exists unless some edges went and some stayed."""
    if removed.all() or not removed.any():
        return {"average_precision": None, "roc_auc": None}
    return {
        "average_precision": float(average_precision_score(removed, score)),
        "roc_auc": float(roc_auc_score(removed, score)),
    }


def decision_scores(removed: BoolArray, flagged: BoolArray) -> Scores:
    if removed.all() or not removed.any():
        return {"balanced_accuracy": None, "f1": None}
    return {
        "balanced_accuracy": float(flagged[removed].mean() + 1 - flagged[~removed].mean()) / 2,
        "f1": float(2 * (flagged & removed).sum() / (flagged.sum() + removed.sum())),
    }

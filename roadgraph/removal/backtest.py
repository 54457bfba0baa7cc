"""The risk model's scores on later periods, beside those of removing the lightest edges first."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from roadgraph.removal.cases import Cases
from roadgraph.removal.model import RiskModel
from roadgraph.removal.scores import ranking_scores

BACKTEST = pa.schema(
    [
        ("period", pa.string()),
        ("method", pa.string()),
        ("edges", pa.int64()),
        *((name, pa.float64()) for name in ("average_precision", "roc_auc", "removal_rate", "mean_risk", "brier")),
    ]
)


def backtest(test: Cases, model: RiskModel, method: str, labels: Sequence[str]) -> list[dict[str, Any]]:
    """Return two rows for `all` periods pooled, then two for each period: the model's and the baseline's."""
    risks = model.risk(test.features, test.rank)
    groups = [("all", np.ones(len(risks), np.bool_))]
    groups += [(labels[period], test.period == period) for period in np.unique(test.period)]
    rows = []
    for label, among in groups:
        removed, risk = test.removed[among], risks[among]
        common = {"period": label, "edges": len(risk), "removal_rate": float(removed.mean())}
        calibration = {"mean_risk": float(risk.mean()), "brier": float(np.mean((risk - removed) ** 2))}
        rows.append(common | {"method": method} | ranking_scores(removed, risk) | calibration)
        rows.append(common | {"method": "lightest_first"} | ranking_scores(removed, -test.weight[among]))
    return rows

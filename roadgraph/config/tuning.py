"""The `[tuning]` section."""

from typing import Literal

from pydantic import Field

from roadgraph.config.base import Section


class TuningSettings(Section):
    """Hyperparameter search, for every model."""

    method: Literal["tpe", "gp_ucb"] = "tpe"
    """hyperopt's tree of Parzen estimators, or a Gaussian process with an upper confidence bound."""
    trials: int = Field(default=8, ge=0, le=1000)
    """The budget, in models tried. The first has XGBoost's untuned settings. 0 uses fixed settings with no search."""
    batch: int = Field(default=4, ge=1, le=256)
    """Trials that are proposed together and run side by side. Raise it on a cluster."""
    max_trees: int = Field(default=400, ge=10, le=10_000)
    """No model has more trees."""
    patience: int = Field(default=20, ge=1)
    """A trial ends after this many trees with no gain on the validation rows."""
    max_rows: int = Field(default=100_000, ge=100)
    """Trials train on a sample of this many rows at most, and are scored on half as many."""
    kappa: float = Field(default=2, ge=0)
    """`gp_ucb`: how many standard deviations of doubt count in a candidate's favour."""
    warm_start: bool = True
    """Also try the settings that won in the published run, if they were chosen on earlier data."""

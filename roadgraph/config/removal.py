"""The `[removal]` section."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from roadgraph.config.base import Section

FeatureSet = Literal["indices", "weighted_indices", "weight", "indices_and_weight"]
Span = Literal["day", "week", "month", "quarter", "year"]


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Period = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, int | date) else value)]
Targets = Annotated[list[Annotated[float, Field(gt=0)]], BeforeValidator(_as_list)]
Rates = Annotated[list[Annotated[float, Field(gt=0, le=1)]], BeforeValidator(_as_list)]


class StudySettings(Section):
    """The paper's tests, for every period."""

    enabled: bool = False
    """Whether to run them."""
    train_period: Period | None = None
    """The one period that the later-period tests and the comparison of classifiers learn from. By default, the last
    one that the backtest trains on."""


class RollForwardSettings(Section):
    """The paper's long-range backtest, which takes new edges and edge counts from the real future."""

    enabled: bool = False
    """Whether to run it, from each test period."""
    periods: int = Field(default=36, ge=1)
    """How far each start is rolled forward, at most."""


class ScenarioSettings(Section):
    """Downsizing scenarios: one for each target and rate."""

    targets: Targets = Field(default_factory=list)
    """Sizes to shrink to: below 1, the share of edges that stay; from 1 up, their number. None by default."""
    rates: Rates = Field(default=[0.02], min_length=1)
    """The share of the edges above the target that goes in each period (the paper's gamma)."""
    start: Period | None = None
    """The period to start from. By default, the last."""
    features: FeatureSet = "indices"
    """What the risks rest on. Indices are computed anew after each step; weights stay as they started."""
    simulations: int = Field(default=20, ge=1, le=10_000)
    """Runs of each scenario."""
    periods: int = Field(default=240, ge=1, le=10_000)
    """The length of a run."""
    passengers_per_weight: float | None = Field(default=None, gt=0)
    """What one unit of weight stands for: 1 if it counts passengers, the mean load if it counts flights. Without it,
    CO2 is given only as a change from the start."""
    fuel_g_per_km: float = Field(default=32.5, gt=0)
    """Grams of fuel for one passenger and kilometre. The default is the paper's figure for air travel."""
    co2_per_fuel: float = Field(default=3.16, gt=0)
    """Grams of CO2 from a gram of fuel."""


class RemovalSettings(Section):
    """Forecasts of vanishing links."""

    turns: Literal["day", "week"] | None = None
    """Take the snapshots from the turns that trips made in each day or week, instead of `input.snapshots`."""
    group_by: Span | None = None
    """Add up the dated rows of `input.snapshots` into periods of this length. By default, each date is a period."""
    season: int | None = Field(default=None, ge=0, le=400)
    """Periods in a cycle; 0 for none. By default a week for daily periods, a year for longer ones, and none for
    periods that are only numbered."""
    method: Literal["history", "paper"] = "history"
    """`history` learns from all past periods and is tuned. `paper` learns from the latest one alone."""
    features: FeatureSet = "indices_and_weight"
    """The features of the `paper` method."""
    train_until: Period | None = None
    """The last period that the backtest learns from. By default, the one before `test_from`."""
    test_from: Period | None = None
    """The first period that the backtest scores. By default it scores the last fifth, or all after `train_until`."""
    test_until: Period | None = None
    """The last period that the backtest scores."""
    max_rows: int = Field(default=1_000_000, ge=1000)
    """Where all periods together have more edges, training and backtest use an even sample of this size."""
    study: StudySettings = Field(default_factory=StudySettings)
    roll_forward: RollForwardSettings = Field(default_factory=RollForwardSettings)
    scenarios: ScenarioSettings = Field(default_factory=ScenarioSettings)

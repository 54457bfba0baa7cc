"""The `[cases]` section."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from roadgraph.config.base import Section

ColumnKind = Literal["category", "number", "interval", "time", "text", "ignore"]


class CaseIndexSettings(Section):
    """The search index. Its settings change the speed of a search, never what it finds."""

    cell_cap: int = Field(default=4096, ge=2)
    """A cell with more cases is split."""
    micro_size: int = Field(default=32, ge=1)
    """The mean number of cases in a micro-cluster."""
    noise_share: float = Field(default=0.1, ge=0, le=1)
    """The library is clustered again once this share of its cases lies in no cluster."""


class EpisodeSettings(Section):
    """How the nightly run spots congestion."""

    speed_share: float = Field(default=0.5, gt=0, lt=1)
    """A segment is congested below this share of its free-flow speed."""
    min_length_m: float = Field(default=200, ge=0)
    """A shorter queue is no episode."""
    limit: int = Field(default=1000, ge=1)
    """At most this many episodes are listed, the worst first."""


class CasesSettings(Section):
    """The case library."""

    response: tuple[str, ...] = Field(default=("response",), min_length=1)
    """The columns that say what was done."""
    kinds: dict[str, ColumnKind] = Field(default_factory=dict)
    """Columns whose kind is not to be inferred: `category`, `number`, `interval`, `time`, `text` or `ignore`."""
    time: str | None = None
    """The column that dates a case. By default, the time column whose values are earliest."""
    cause: str | None = None
    """The column that holds the cause. By default, one with a name such as `cause` or `event`."""
    recurring: str | None = None
    """The column that says whether a case recurs. By default, one with a name such as `recurring`."""
    merge_repeats: bool = False
    """Keep only the earliest of the rows that differ in nothing but their ids and times."""
    weights: dict[str, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)
    """Weights by attribute; those not named weigh 1. Setting any turns learning off."""
    learn: bool = True
    """Learn the weights, and keep them if they beat equal weights on a replay."""
    recency: float | None = Field(default=None, ge=0, le=10)
    """A case's vote is divided by (1 + its age in days) to this power. By default it is learned, or else 0.2."""
    answers: int = Field(default=5, ge=1, le=1000)
    """How many cases a query returns."""
    neighbours: int = Field(default=128, ge=1, le=10_000)
    """How many of the best cases vote on the responses."""
    weak_below: float = Field(default=0.6, ge=0, le=1)
    """A match with a lower similarity is flagged as weak."""
    twin_similarity: float = Field(default=0.99, gt=0, le=1)
    """Cases this similar count as the same: the index merges them, and a query's twin is offered first."""
    snap_radius_m: float = Field(default=100, gt=0)
    """A case farther from every segment has a place but no road."""
    feedback_path: str | None = None
    """The local SQLite file of verdicts and retained cases. By default, `feedback/cases.sqlite` under `out`."""
    index: CaseIndexSettings = Field(default_factory=CaseIndexSettings)
    episodes: EpisodeSettings = Field(default_factory=EpisodeSettings)

    @field_validator("response", mode="before")
    @classmethod
    def _accept_commas(cls, names: Any) -> Any:
        if isinstance(names, str):
            return tuple(dict.fromkeys(name.strip() for name in names.split(",") if name.strip()))
        return names

    @field_validator("feedback_path")
    @classmethod
    def _local_only(cls, path: str | None) -> str | None:
        if path and "://" in path:
            raise ValueError("SQLite needs a path on a local disk, not a URI")
        return path

"""The `[eta]` section."""

from datetime import datetime
from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from roadgraph.config.base import Section

Method = Literal[
    "multiview", "multiview_two_views", "deepwalk", "node2vec", "node2vec_attributes", "trips", "random", "none"
]
EVALUATION_KEYS = ("methods", "few_trips", "draws", "sweeps")


class EtaSettings(Section):
    """Travel times, and the evaluation of embeddings. The limits choose the trips to train and to test on."""

    test_from: datetime | None = None
    """Trips that leave from then on are the test. Nothing from then on trains or tunes the model."""
    test_share: float = Field(default=0.1, ge=0, lt=1)
    """Without `test_from`, this share of the trips, the latest, is the test. 0 trains on all."""
    interval: float = Field(default=0.8, gt=0, lt=1)
    """The share of durations that should fall between `lower_s` and `upper_s`."""
    max_trips: int = Field(default=500_000, ge=100)
    """Only this many trips before the test, the latest, are trained on."""
    min_duration_s: float = Field(default=10, gt=0)
    """Shorter trips are left out."""
    max_duration_s: float = Field(default=21_600, gt=0)
    """Longer trips are left out."""
    min_fixes: int = Field(default=2, ge=2)
    """GPS trips with fewer fixes are left out."""
    max_gap_s: float | None = Field(default=None, gt=0)
    """GPS trips with a longer silence are left out."""
    max_offset_m: float = Field(default=100, gt=0)
    """GPS trips with a fix farther from every street are left out, since part of their way is unknown."""
    required: bool = False
    """Whether too few timed trips fail the run, as they do for `roadgraph eta`. Otherwise it goes without a model."""
    methods: list[Method] = Field(default=list(get_args(Method)), min_length=1)
    """`evaluate`: the vectors to compare. Each is also set against the first."""
    few_trips: int = Field(default=1000, ge=30)
    """`evaluate`: the timed trips that a model gets in the settings `few_trips` and `district`."""
    draws: int = Field(default=5, ge=1, le=100)
    """`evaluate`: how often those trips are drawn anew."""
    sweeps: bool = True
    """`evaluate`: also vary multiview's eta, walk length and count, window and dimensions."""

    @model_validator(mode="after")
    def _durations_are_in_order(self) -> Self:
        if self.min_duration_s >= self.max_duration_s:
            raise ValueError("min_duration_s must be less than max_duration_s")
        return self

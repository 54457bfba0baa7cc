"""The `[traffic]` section."""

from typing import Literal

from pydantic import Field

from roadgraph.config.base import Section

ONLY_SLOT = "all"  # of a state that has no times


class TrafficSettings(Section):
    """Turn counts and the traffic state."""

    window_days: int = Field(default=90, ge=1)
    """Only trips of this many days, up to the latest in the data, count."""
    half_life_days: float | None = Field(default=None, gt=0)
    """A trip's weight in the turn counts halves in this time. By default, all trips in the window weigh the same."""
    slot_minutes: Literal[5, 15, 30, 60] = 60
    """The length of a slot."""
    days: Literal["pooled", "dated"] = "pooled"
    """Whether slots pool all weekdays and all weekends, or belong to one date each."""
    min_observations: int = Field(default=5, ge=1)
    """With fewer traversals in a slot, a segment's flow and speed are estimates."""
    max_speed_kph: float = Field(default=160, gt=0)
    """A faster traversal counts for flow but not for speed."""
    max_stop_s: float = Field(default=180, gt=0)
    """A traversal that takes this much longer than walking is a parked vehicle: it counts for flow only."""
    use_embeddings: bool = False
    """Whether estimates draw on the segments' vectors too. The state then waits for `embed`."""
    count_measure: str | None = None
    """The column of `input.counts` that counts all vehicles, which scales probe flow. By default, the one called
    `flow`, `flow_vph`, `count`, `volume` or `vehicles`."""
    stations_count_both_ways: bool = False
    """Whether a station on a two-way street counts both directions together."""

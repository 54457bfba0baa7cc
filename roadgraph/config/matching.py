"""The `[matching]` section."""

from pydantic import Field

from roadgraph.config.base import Section


class MatchingSettings(Section):
    """Map matching. The defaults serve any sampling from one fix a second to one a minute."""

    radius_m: float = Field(default=100, gt=0, le=1000)
    """A fix farther than this from every street is off the network."""
    gps_error_m: float = Field(default=7, ge=1, le=200)
    """The usual distance of a fix from its street. Much larger errors are expected now and then."""
    max_speed_kph: float = Field(default=250, gt=0, le=1000)
    """No route between two fixes may need a higher speed."""
    max_gap_s: float = Field(default=600, gt=0)
    """No route is guessed across a longer silence: the trip comes in pieces."""

"""The `[report]` section."""

from pydantic import Field

from roadgraph.config.base import Section


class ReportSettings(Section):
    """The morning report."""

    title: str = Field(default="Morning report", min_length=1, max_length=200)
    """The page's heading, such as the city's name."""
    max_segments: int = Field(default=50_000, ge=0, le=250_000)
    """How many segments the map draws as lines; 0 for no map. Fewer are drawn if the page would pass 25 MB."""

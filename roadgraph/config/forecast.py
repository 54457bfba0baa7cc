"""The `[forecast]` section."""

from roadgraph.config.base import Section


class ForecastSettings(Section):
    """Flow forecasts."""

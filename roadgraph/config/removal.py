"""The `[removal]` section."""

from roadgraph.config.base import Section


class RemovalSettings(Section):
    """Forecasts of vanishing links."""

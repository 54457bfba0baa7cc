"""The `[traffic]` section."""

from roadgraph.config.base import Section


class TrafficSettings(Section):
    """The traffic state."""

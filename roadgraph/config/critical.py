"""The `[critical]` section."""

from roadgraph.config.base import Section


class CriticalSettings(Section):
    """Critical links."""

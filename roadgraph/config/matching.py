"""The `[matching]` section."""

from roadgraph.config.base import Section


class MatchingSettings(Section):
    """Map matching."""

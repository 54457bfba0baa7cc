"""The `[nightly]` section."""

from roadgraph.config.base import Section


class NightlySettings(Section):
    """Incremental nights, checks and retention."""

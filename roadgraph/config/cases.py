"""The `[cases]` section."""

from roadgraph.config.base import Section


class CasesSettings(Section):
    """The case library."""

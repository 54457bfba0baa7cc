"""The `[report]` section."""

from roadgraph.config.base import Section


class ReportSettings(Section):
    """The morning report."""

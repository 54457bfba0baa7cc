"""The `[eta]` section."""

from roadgraph.config.base import Section


class EtaSettings(Section):
    """Travel times."""

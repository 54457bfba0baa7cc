"""The `[tuning]` section."""

from roadgraph.config.base import Section


class TuningSettings(Section):
    """Hyperparameter search, for every model."""

"""The `[spark]` section."""

from pydantic import Field

from roadgraph.config.base import Section


class SparkSettings(Section):
    """Under `spark-submit`, or beside a session that is already running, that session's settings stand."""

    master: str = "local[*]"
    """Where Spark runs. The default uses every core of this machine and listens on loopback only."""
    conf: dict[str, str | int | float | bool] = Field(default_factory=dict)
    """Further Spark properties, with quoted names: `"spark.driver.memory" = "8g"`."""

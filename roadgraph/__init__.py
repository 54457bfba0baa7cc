"""Graph processing for city road networks on Spark."""

from roadgraph.api import open, run
from roadgraph.errors import RoadgraphError

__all__ = ["RoadgraphError", "open", "run"]

"""Flow forecasts."""

from roadgraph.pipeline.stage import Stage

STAGES: tuple[Stage, ...] = ()

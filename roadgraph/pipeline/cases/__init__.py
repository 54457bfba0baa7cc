"""The case library."""

from roadgraph.pipeline.stage import Stage

STAGES: tuple[Stage, ...] = ()

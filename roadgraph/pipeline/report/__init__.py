"""The morning report."""

from roadgraph.pipeline.stage import Stage

STAGES: tuple[Stage, ...] = ()

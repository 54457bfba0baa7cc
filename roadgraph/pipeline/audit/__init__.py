"""The network audit on GraphFrames."""

from roadgraph.pipeline.stage import Stage

STAGES: tuple[Stage, ...] = ()

"""Critical links and closures."""

from roadgraph.pipeline.stage import Stage

STAGES: tuple[Stage, ...] = ()

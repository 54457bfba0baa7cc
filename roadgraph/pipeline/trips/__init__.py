"""Routes from GPS, turn counts and the traffic state."""

from roadgraph.pipeline.stage import Stage

STAGES: tuple[Stage, ...] = ()

"""Partitions, walks and segment vectors."""

from roadgraph.pipeline.stage import Stage

STAGES: tuple[Stage, ...] = ()

"""Forecasts of vanishing links."""

from roadgraph.pipeline.stage import Stage

STAGES: tuple[Stage, ...] = ()

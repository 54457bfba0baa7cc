"""Travel times, and the evaluation of embeddings."""

from roadgraph.pipeline.stage import Stage

STAGES: tuple[Stage, ...] = ()

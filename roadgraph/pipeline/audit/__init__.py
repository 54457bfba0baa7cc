"""The network audit on GraphFrames."""

from roadgraph.pipeline.stage import Stage

STAGES = (
    Stage(
        "audit",
        "roadgraph.pipeline.audit.audit",
        wanted=lambda config: config.nightly.audit and config.input.network is not None,
        needs=lambda config: ("network",),
    ),
)

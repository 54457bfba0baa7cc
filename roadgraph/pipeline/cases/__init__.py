"""The case library, and the congestion episodes that are matched against it."""

from collections.abc import Sequence

from roadgraph.cases.feedback import Feedback, feedback_location, read_feedback
from roadgraph.config import Config
from roadgraph.errors import ConfigError
from roadgraph.pipeline.stage import Stage, has_traffic

ROAD_STAGES = ("network", "index", "embed")


def stored_feedback(config: Config) -> Feedback:
    return read_feedback(feedback_location(config.out, config.cases.feedback_path))


def _library_needs(config: Config) -> Sequence[str]:
    if config.input.cases is None:
        raise ConfigError("This job needs past incidents. Pass --cases FILE, or name it under [input.cases].")
    return ROAD_STAGES if config.input.network else ()


STAGES = (
    Stage(
        "cases",
        "roadgraph.pipeline.cases.build",
        wanted=lambda config: config.input.cases is not None,
        needs=_library_needs,
        inputs=("cases",),
        settings=("cases", "timezone", "date"),
        outside=lambda config: stored_feedback(config).retained,
        uses_spark=False,  # only a library of several batches starts it
    ),
    Stage(
        "episodes",
        "roadgraph.pipeline.cases.episodes",
        wanted=lambda config: (
            config.input.cases is not None and config.input.network is not None and has_traffic(config)
        ),
        needs=lambda config: ("cases", "traffic", *ROAD_STAGES),
        settings=("cases", "timezone"),
        outside=lambda config: stored_feedback(config).verdicts,
        uses_spark=False,
    ),
)

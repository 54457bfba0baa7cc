"""Travel times, and the evaluation of embeddings."""

from roadgraph.config.eta import EVALUATION_KEYS, EtaSettings
from roadgraph.pipeline.stage import Stage, has_trips

# Both stages count turns and train vectors of their own, as of the cut, so neither needs `embed`.
SHARED = ("seed", "timezone", "walks", "embedding", "forecast.holidays")
MODEL_KEYS = tuple(f"eta.{key}" for key in EtaSettings.model_fields if key not in EVALUATION_KEYS)

STAGES = (
    Stage(
        "eta",
        "roadgraph.pipeline.eta.train",
        wanted=has_trips,
        needs=lambda config: ("network", "partition", "routes"),
        settings=(*SHARED, *MODEL_KEYS, "partition", "tuning"),
    ),
    Stage(
        "evaluate",
        "roadgraph.pipeline.eta.evaluate",
        needs=lambda config: ("network", "routes"),
        settings=(*SHARED, "eta"),
    ),
)

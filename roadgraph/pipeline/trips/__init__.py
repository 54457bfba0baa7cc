"""Routes from GPS, turn counts and the traffic state."""

from collections.abc import Sequence

from roadgraph.config import Config
from roadgraph.errors import ConfigError
from roadgraph.pipeline.stage import Stage, has_traffic, has_trips


def _routes_need(config: Config) -> Sequence[str]:
    if not has_trips(config):
        raise ConfigError("This job needs trips. Pass --gps F or --routes F, or name either under [input].")
    if config.input.gps and config.input.routes:
        raise ConfigError("Both GPS fixes and routes are given. Keep one of them: either stands for all the trips.")
    return ("network", "index") if config.input.gps else ("network",)


def _traffic_needs(config: Config) -> Sequence[str]:
    if config.input.state:
        return ("network",)
    # TraLink2vec's walks follow the state, which therefore cannot wait for their vectors.
    vectors = ("embed",) if config.traffic.use_embeddings and config.walks.method != "tralink" else ()
    stations = ("index",) if config.input.counts else ()
    return ("network", "routes", "turn_counts", *vectors, *stations)


STAGES = (
    Stage("index", "roadgraph.pipeline.trips.index", needs=lambda config: ("network", "partition"), uses_spark=False),
    Stage(
        "routes",
        "roadgraph.pipeline.trips.routes",
        wanted=has_trips,
        needs=_routes_need,
        inputs=("gps", "routes"),
        settings=("matching", "timezone", "date"),
    ),
    Stage(
        "turn_counts",
        "roadgraph.pipeline.trips.turn_counts",
        needs=lambda config: ("network", "routes"),
        settings=("traffic.window_days", "traffic.half_life_days"),
    ),
    Stage(
        "traffic",
        "roadgraph.pipeline.trips.traffic",
        wanted=has_traffic,
        needs=_traffic_needs,
        inputs=("state", "counts", "stations"),
        settings=("traffic", "timezone", "date"),
    ),
)

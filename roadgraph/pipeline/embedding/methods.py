"""From `walks.method` and the stages before to what the walks follow."""

from roadgraph.pipeline.context import Context
from roadgraph.pipeline.network.stored import load_network
from roadgraph.pipeline.store.files import StageOutput
from roadgraph.walks.models import DEEPWALK, WalkModel, multiview_model, node2vec_model, tralink_model


def walk_source(context: Context) -> WalkModel | StageOutput:
    walks, upstream = context.config.walks, context.upstream
    match walks.method:
        case "deepwalk":
            return DEEPWALK
        case "node2vec":
            return node2vec_model(walks.p or 1, walks.q or 1)
        case "trips":
            return upstream["routes"]
        case "tralink":
            return _tralink_at_peak(context)
        case "multiview":
            counts = upstream["turn_counts"].arrays("turn_counts")["count"] if "turn_counts" in upstream else None
            return multiview_model(load_network(upstream["network"]), counts, walks)


def _tralink_at_peak(context: Context) -> WalkModel:
    from roadgraph.critical.tralink import tralink_weights
    from roadgraph.pipeline.trips.stored import load_state

    config, traffic = context.config, context.upstream["traffic"]
    network, state = load_network(context.upstream["network"]), load_state(traffic, traffic.facts["peak_slot"])
    weights = tralink_weights(network, state.flow_vph, state.speed_kph, config.critical.alpha, config.critical.beta)
    return tralink_model(*weights, config.walks.p or 1, config.walks.q or 0.25)

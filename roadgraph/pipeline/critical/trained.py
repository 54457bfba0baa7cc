"""The rankings that cluster segment vectors: TraLink2vec, DeepWalk and node2vec."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import pyarrow as pa

from roadgraph.config.embedding import EmbeddingSettings, WalkSettings
from roadgraph.critical.classes import Clusters, cluster_vectors
from roadgraph.critical.rankings import Ranking, rank_by
from roadgraph.critical.tralink import tralink_weights
from roadgraph.network.model import Network
from roadgraph.pipeline.context import Context
from roadgraph.pipeline.critical.demand import Slot
from roadgraph.pipeline.embedding.engine import embed_on_cluster
from roadgraph.pipeline.network.stored import load_network
from roadgraph.pipeline.trips.stored import load_state
from roadgraph.walks.models import DEEPWALK, WalkModel, node2vec_model, tralink_model

PARAMETERS = ("alpha", "beta", "p", "q")


def rank_by_vectors(
    context: Context, slots: Sequence[Slot], methods: Sequence[str]
) -> Iterator[tuple[int, str, Ranking]]:
    """Yield each slot's number with each method's ranking, and write the table `tralink_trials`."""
    settings, network = context.config.critical, load_network(context.upstream["network"])
    static = {"deepwalk": DEEPWALK, "node2vec": node2vec_model(settings.p, settings.q)}
    clusters = {method: _cluster(context, static[method]) for method in methods if method in static}
    for number, slot in enumerate(slots):
        if "tralink" in methods:
            clusters["tralink"], trials = _tune_tralink(context, network, slot)
            context.out.table("tralink_trials", pa.Table.from_pylist(trials), number)
        importance = slot.importance(network)
        for method in methods:
            yield number, method, rank_by(network, clusters[method].mean_importance(importance))


def _tune_tralink(context: Context, network: Network, slot: Slot) -> tuple[Clusters, list[dict[str, Any]]]:
    settings, state = context.config.critical, load_state(slot.traffic, slot.name)
    choices = {name: (getattr(settings, name),) for name in PARAMETERS} | {**settings.tune}
    best, winner, trials = None, 0, []
    for number, (alpha, beta, p, q) in enumerate(product(*choices.values())):
        weights = tralink_weights(network, state.flow_vph, state.speed_kph, alpha, beta)
        clusters = _cluster(context, tralink_model(*weights, p, q))
        values = dict(zip(PARAMETERS, map(float, (alpha, beta, p, q)), strict=True))
        trials.append({"slot": slot.name, **values, "calinski_harabasz": clusters.calinski_harabasz})
        if best is None or clusters.calinski_harabasz > best.calinski_harabasz:
            best, winner = clusters, number
    assert best
    return best, [trial | {"chosen": number == winner} for number, trial in enumerate(trials)]


def _cluster(context: Context, model: WalkModel) -> Clusters:
    settings = context.config.critical
    walks = WalkSettings(count=settings.walk_count, length=settings.walk_length)
    training = EmbeddingSettings(dimensions=settings.dimensions, window=settings.window)
    return cluster_vectors(embed_on_cluster(context, model, walks, training), context.config.seed)

"""Critical links and closures: `python -m benchmarks.critical FUNCTION [CONFIG]`."""

import shutil
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import roadgraph
from benchmarks.harness import ROADGRAPH, WORK, measure, simulated_city
from roadgraph.critical.efficiency import Demand, efficiency, efficiency_ratio
from roadgraph.critical.losses import root_losses, sample_near, total_losses
from roadgraph.critical.rankings import rank_by
from roadgraph.critical.tralink import link_importance, link_lengths
from roadgraph.pipeline.critical.rank import load_ranking
from roadgraph.pipeline.network.stored import load_network
from roadgraph.pipeline.trips.stored import load_state

PEER_SOURCES = 1000  # SciPy's time is linear in its sources, so it runs this many and is scaled up
SAMPLED_SOURCES = 80


def out_of(config_file):
    return WORK / f"critical-{Path(config_file).stem}"


def first_slot(out):
    """Return the network, its flow and importance, and the `impact` order."""
    run = roadgraph.open(out).run
    network, ranked = load_network(run.stages["network"]), run.stages["critical"]
    state = load_state(run.stages["traffic"], ranked.facts["slots"][0])
    importance = link_importance(network, state.flow_vph, state.speed_kph)
    return network, state.flow_vph, importance, load_ranking(ranked, 0, "impact").order


def compare(config_file):
    print(measure(*ROADGRAPH, "critical", "--config", config_file, "--compare", "--out", out_of(config_file)).output)
    table = roadgraph.open(out_of(config_file)).table("critical_comparison").to_pandas()
    for values in ("eta", "eta_error"):
        wide = table.pivot(index=["slot", "method"], columns=["protocol", "share"], values=values)
        print(values, wide.round(3).to_string())


def timed(function):
    """The best of three."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - started)
    return min(times), result


def speed(*config_files):
    """Exact efficiency on one core, after `compare`. SciPy is timed on its searches alone, without the sums."""
    for config_file in config_files:
        network, _, importance, _ = first_slot(out_of(config_file))
        ours, _ = timed(lambda: efficiency(Demand.of(network, importance)))  # noqa: B023
        length, tails, heads = link_lengths(network), network.turns.sources(), network.turn_targets
        turns = csr_array(((length[tails] + length[heads]) / 2, (tails, heads)), shape=(len(network),) * 2)
        on_turns, sources, distances = scipy_seconds(turns, np.flatnonzero(importance))

        distances[np.arange(len(sources)), sources] = np.inf
        theirs = importance[sources] @ (1 / distances).sum(axis=1) / (len(network) * (len(network) - 1))
        same = efficiency(Demand.of(network, importance * np.isin(np.arange(len(network)), sources))).value
        assert np.isclose(same, theirs, rtol=1e-9), (same, theirs)

        demand = Demand.of(network, importance)
        graph = demand.graph
        junctions = csr_array((demand.length, graph.heads, graph.offsets), shape=(len(graph.offsets) - 1,) * 2)
        on_junctions = scipy_seconds(junctions, np.flatnonzero(demand.root_weights()))[0]
        print(
            f"{config_file}: {len(network):,} segments; roadgraph {ours:.2f} s; SciPy on the turn graph "
            f"{on_turns:.2f} s ({on_turns / ours:.1f}x), on our junction graph {on_junctions:.2f} s "
            f"({on_junctions / ours:.1f}x)"
        )


def scipy_seconds(graph, sources):
    some = sources[:: max(len(sources) // PEER_SOURCES, 1)]
    started = time.perf_counter()
    distances = dijkstra(graph, indices=some)
    return (time.perf_counter() - started) * len(sources) / len(some), some, distances


def errors(config_file):
    """How often the smallest default sample holds the exact value within its stated error, after `compare`."""
    network, _, importance, order = first_slot(out_of(config_file))
    demand, top = Demand.of(network, importance), order[:25]

    def losses(sources, seed):
        sample = sample_near(demand, top, sources or len(network), seed)
        return [loss.efficiency for loss in total_losses(sample, root_losses(demand, top[:, None], sample.roots))]

    def etas(sources, seed):
        return [efficiency_ratio(demand, order[: len(order) // parts], sources, seed) for parts in (100, 20, 10)]

    for name, estimate in {"efficiency": lambda *s: [efficiency(demand, *s)], "eta": etas, "loss": losses}.items():
        exact = np.array(estimate(None, 0))[:, 0]
        value, error = np.array([estimate(SAMPLED_SOURCES, seed) for seed in range(30)]).transpose(2, 0, 1)
        off = np.abs(value - exact)
        print(
            f"{name}: {np.sum(off <= error)} of {off.size} inside; median stated error {np.median(error / exact):.1%}, "
            f"median true error {np.median(off / exact):.1%}"
        )


def closures(config_file):
    """Twenty scenarios of three segments, drawn from the busiest twentieth, after `compare`."""
    out = out_of(config_file)
    network, flow, _, _ = first_slot(out)
    busy = np.random.default_rng(0).permutation(rank_by(network, flow).order[: len(network) // 20])[:60]
    ids = roadgraph.open(out).table("segments")["segment_id"].take(busy)
    pq.write_table(pa.table({"scenario": np.arange(60) // 3, "segment_id": ids}), WORK / "closures.parquet")
    measure(*ROADGRAPH, "closures", "--config", config_file, "--closures", WORK / "closures.parquet", "--out", out)
    stage = roadgraph.open(out).run.stages["closures"]
    table = stage.table("closures").to_pandas()
    print(table.to_string(), f"{table.trips_affected.sum():,} trips in {stage.seconds:.1f} s", sep="\n")


def city_state(segments, trips):
    """Return a simulated city's network file, and a state file of its trips."""
    city = simulated_city(segments, trips)
    if not (city / "state.parquet").exists():
        routes = pq.read_table(city / "routes.parquet").group_by("segment_id")
        sums = routes.aggregate([([], "count_all"), ("distance_m", "sum"), ("travel_time_s", "sum")])
        speed = 3.6 * sums["distance_m_sum"].to_numpy() / sums["travel_time_s_sum"].to_numpy()
        state = {"segment_id": sums["segment_id"], "flow_vph": sums["count_all"], "speed_kph": speed}
        pq.write_table(pa.table(state), city / "state.parquet")
    return city / "network.parquet", city / "state.parquet"


def scale(segments=1_000_000, trips=100_000):
    """Both commands from start to end, into empty folders."""
    network_file, state_file = city_state(int(segments), int(trips))
    out = WORK / "critical-scale"
    for job, *flags in (("embed",), ("critical", "--state", state_file)):
        shutil.rmtree(out, ignore_errors=True)
        measured = measure(*ROADGRAPH, job, "--network", network_file, *flags, "--out", out)
        print(f"{job}: {measured.seconds:.1f} s, {measured.peak_gb:.1f} GB", flush=True)


def scale_eta():
    """What the rankings are worth, after `scale`."""
    network, flow, importance, order = first_slot(WORK / "critical-scale")
    demand = Demand.of(network, importance)
    sample = demand.sample(128, seed=1)
    whole = demand.reach(sample.roots)
    for method, ranked in {"impact": order, "flow": rank_by(network, flow).order}.items():
        eta = sample.ratio(demand.without(ranked[: len(network) // 100]).reach(sample.roots), whole)
        print(f"{method}: eta {eta.value:.3f} +- {eta.error:.3f} without the top 1%")


if __name__ == "__main__":
    commands = {command.__name__: command for command in (compare, speed, errors, closures, scale, scale_eta)}
    commands[sys.argv[1]](*sys.argv[2:])

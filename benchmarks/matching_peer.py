"""fastmm's side of the matching benchmarks. It runs in an environment of its own, and prints JSON."""

import json
import multiprocessing
import sys
import tempfile
import time
from pathlib import Path

import fastmm
import numpy as np

TUNED = {"max_candidates": 16, "gps_error": 50.0, "reverse_tolerance": 20.0}
TAXI_PATHS_M, TRACK_PATHS_M = 3000.0, 2500.0
SHIFT_M = 1e6  # with negative coordinates, fastmm's search for candidates is some fifty times slower
shared = {}  # inherited by the forked workers


def precompute(data, limit_m, folder):
    network, points, offsets = (
        fastmm.Network(),
        list(map(tuple, (data["points"].astype(float) + SHIFT_M).tolist())),
        data["point_offsets"],
    )
    sources, targets = data["source"].tolist(), data["target"].tolist()
    for edge in data["kept"].tolist():
        network.add_edge(edge, sources[edge], targets[edge], points[offsets[edge] : offsets[edge + 1]])
    network.finalize()
    mode = fastmm.TransitionMode.SHORTEST
    return network, fastmm.FastMapMatch(network, mode, max_distance_between_candidates=limit_m, cache_dir=folder)


def trajectory(fixes):
    return fastmm.Trajectory.from_xyt_tuples(list(map(tuple, np.add(fixes, [SHIFT_M, SHIFT_M, 0]).tolist())))


def match_share(worker):
    """Return the trips matched, and the processor time of the matching calls alone. No route is read or written."""
    matched, seconds, fixes, offsets = 0, 0.0, shared["fixes"], shared["offsets"]
    for trip in range(worker, len(offsets) - 1, 2):
        track, started = trajectory(fixes[offsets[trip] : offsets[trip + 1]]), time.process_time()
        result = shared["matcher"].match(track, candidate_search_radius=100.0, **TUNED)
        seconds += time.process_time() - started
        matched += bool(result.subtrajectories)
    return matched, seconds


def taxis(path):
    data, started = dict(np.load(path)), time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        network, matcher = precompute(data, TAXI_PATHS_M, folder)
        table = {"precompute_s": time.perf_counter() - started}
        table["paths_mb"] = sum(file.stat().st_size for file in Path(folder).iterdir()) / 1e6
    shared.update(data, network=network, matcher=matcher)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        matched, seconds = np.sum(pool.map(match_share, range(2)), axis=0)
    return table | {"matched": matched / (len(data["offsets"]) - 1), "fixes_per_s": len(data["fixes"]) / seconds}


def track(path):
    data, routes = dict(np.load(path)), {}
    with tempfile.TemporaryDirectory() as folder:
        _network, matcher = precompute(data, TRACK_PATHS_M, folder)
    for name in (name for name in data if name.startswith("every_")):
        result = matcher.match(trajectory(data[name]), candidate_search_radius=50.0, **TUNED)
        edges = [edge.edge_id for piece in result.subtrajectories for step in piece.segments for edge in step.edges]
        routes[name] = [edge for edge, before in zip(edges, [None, *edges], strict=False) if edge != before]
    return routes


if __name__ == "__main__":
    print("\n" + json.dumps([{"taxis": taxis, "track": track}[sys.argv[1]](path) for path in sys.argv[2:]]))

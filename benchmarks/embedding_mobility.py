"""Default vectors on real cities: python -m benchmarks.embedding_mobility.

San Francisco's vectors learn from the trips up to June 4, and are judged on the exits taken from June 5 on.
"""

import tempfile
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np

import roadgraph
from benchmarks.embedding_quality import judge_of, unit, vectors_of
from benchmarks.harness import HERE
from roadgraph.config import load_config
from roadgraph.pipeline.network.stored import load_network
from roadgraph.pipeline.trips.stored import load_routes

CUT = datetime(2008, 6, 5, tzinfo=ZoneInfo("America/Los_Angeles")).timestamp()
FEWEST_TRIPS = 20


def turns_between(routes_stage, network, start, end):
    counts = np.zeros(len(network.turn_targets), np.float32)
    for part in routes_stage.parts("routes"):
        routes = load_routes(routes_stage, part)
        departure = np.repeat(routes.enter_time[routes.offsets[:-1]], np.diff(routes.offsets))
        taken = routes.turns_taken(network.turns)
        counts += np.bincount(taken[(taken >= 0) & (departure >= start) & (departure < end)], minlength=len(counts))
    return counts


def exit_agreement(network, vectors, counts):
    """How often the exit nearest by cosine is the one most taken, among busy segments with several exits.

    Every legal turn is an exit, U-turns too.
    """
    vectors, hits = unit(vectors), []
    for segment in range(len(network)):
        turns = slice(*network.turn_offsets[segment : segment + 2])
        exits, taken = network.turn_targets[turns], counts[turns]
        if len(exits) > 1 and taken.sum() >= FEWEST_TRIPS:
            hits.append(taken[np.argmax(vectors[exits] @ vectors[segment])] == taken.max())
    return float(np.mean(hits)), len(hits)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:

        def run(city, stage, **overrides):
            config = load_config(HERE.parent / "conf" / f"{city}.toml", {"out": f"{scratch}/{city}", **overrides})
            return roadgraph.run(config, [stage])

        everything = run("san_francisco", "routes", out=f"{scratch}/all").run
        network = load_network(everything.stage("network"))
        held_out = turns_between(everything.stage("routes"), network, CUT, np.inf)
        for city, overrides in (("san_francisco", {"date": "2008-06-04"}), ("porto", {}), ("malta", {})):
            results = run(city, "embed", **overrides)
            vectors = vectors_of(results)
            finite, recall = np.isfinite(unit(vectors)).all(axis=1).sum(), judge_of(results).recall(vectors)
            print(f"{city}: {finite:,} finite vectors for {len(vectors):,} segments, recall@10 {recall:.3f}")
            if overrides:
                print("  exit agreement {:.3f} on {:,} segments".format(*exit_agreement(network, vectors, held_out)))


if __name__ == "__main__":
    main()

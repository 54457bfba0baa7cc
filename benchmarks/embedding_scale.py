"""From routes to vectors at city scale: python -m benchmarks.embedding_scale SEGMENTS TRIPS [CORES].

Prints the time, the memory of all processes together, and the share of the time in which no Spark task ran.
"""

import json
import sys
import tempfile
import time

from benchmarks.harness import measure, simulated_city


def embed_and_time_tasks(arguments: list[str]) -> None:
    """Run the command line, and print how long the driver waited for tasks."""
    from roadgraph.cli import main
    from roadgraph.pipeline.cluster import Cluster

    untimed, rounds = Cluster.map, []

    def timed(cluster, function, items, label=""):
        cluster.start().result()
        started = time.perf_counter()
        results = untimed(cluster, function, items, label)
        rounds.append((label, len(results), round(time.perf_counter() - started, 2)))
        return results

    Cluster.map = timed
    try:
        main(arguments)
    finally:
        print(json.dumps(rounds))


def main(segments: int, trips: int, cores: int = 2) -> None:
    city = simulated_city(segments, trips)
    with tempfile.TemporaryDirectory() as out:
        inputs = ("--network", city / "network.parquet", "--routes", city / "routes.parquet", "--out", out)
        command = (sys.executable, "-m", __spec__.name, "embed", *inputs, "--set", f"spark.master=local[{cores}]")
        measured = measure("taskset", "--cpu-list", f"0-{cores - 1}", *command)
    *summary, last = measured.output.splitlines()
    rounds = json.loads(last)
    serial = measured.seconds - sum(seconds for _, _, seconds in rounds)
    print(*summary, f"rounds of tasks: {rounds}", sep="\n")
    print(f"{measured.seconds:.1f} s, {measured.seconds / segments * 1e6:.1f} us a segment, {measured.peak_gb:.2f} GB")
    print(f"serial on the driver: {serial:.1f} s, {serial / measured.seconds:.0%}")


if __name__ == "__main__":
    if sys.argv[1] == "embed":
        embed_and_time_tasks(sys.argv[1:])
    else:
        main(*map(int, sys.argv[1:]))

"""What the report adds to a run: `python -m benchmarks.report DIR...`, each the `--out` of a finished job."""

import gc
import sys
import time
from dataclasses import replace

import roadgraph
from benchmarks.harness import measure
from roadgraph.config import load_config
from roadgraph.pipeline.store.runs import REPORT
from roadgraph.pipeline.summary import Summary

REPEATS = 3


def time_once(directory: str) -> None:
    """Print the seconds, the report's own imports included, and the bytes."""
    gc.set_threshold(200_000)  # as the command line does
    run = roadgraph.open(directory).run
    run = replace(run, stages={name: output for name, output in run.stages.items() if name != REPORT})
    if "network" in run.stages:  # a job that reads a network has loaded numba before its report
        from roadgraph.network.geometry import polylines
        from roadgraph.pipeline.report.reading import batches

        polylines(next(batches(run.stages["network"], "segments", ["geometry"], limit=1))["geometry"])
    config, started = load_config({"out": directory}), time.perf_counter()
    from roadgraph.pipeline.report.write import Report

    size = len(Report(run, None, Summary(), config).html())
    print(time.perf_counter() - started, size)


def main(directories: list[str]) -> None:
    for directory in directories:
        command = (sys.executable, "-c", f"from benchmarks.report import time_once; time_once({directory!r})")
        seconds, size = sorted(tuple(map(float, measure(*command).output.split())) for _ in range(REPEATS))[
            REPEATS // 2
        ]
        print(f"{directory}: {seconds:.2f} s, {size / 1e6:.1f} MB")


if __name__ == "__main__":
    main(sys.argv[1:])

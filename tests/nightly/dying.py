"""Run every job again and again, killed each time one stage further on, and print what readers see after each death."""

import os
import signal
import sys
from importlib import import_module

import roadgraph
from roadgraph.pipeline.graph import plan
from roadgraph.pipeline.store import files, records
from tests.nightly.city import every_job_config
from tests.support import run_inline


def die_writing(place, config):
    """Die halfway through the stage's second file, which may be its manifest, or through the pointer."""
    write, count = files.write_bytes, int(place.endswith(".json"))

    def write_or_die(location, content):
        nonlocal count
        count += location.removeprefix(config.out).split("/")[3:4] == [place] or f"/{place}-" in location
        write(location, content if count < 2 else bytes(content)[: len(content) // 2])
        if count == 2:
            os.kill(os.getpid(), signal.SIGKILL)

    files.write_bytes = records.write_bytes = write_or_die
    run_inline(config)


if __name__ == "__main__":
    config = every_job_config(*sys.argv[1:])
    stages = plan(config)[1:]
    for stage in stages:
        import_module(stage.module)  # once, not in each child
    for place in [stage.name for stage in stages] + ["published.json"]:
        if not (child := os.fork()):
            die_writing(place, config)
            os._exit(0)
        ending = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        print(place, ending, roadgraph.open(config.out).run.run_id, flush=True)

"""What a night costs when nothing has changed, against the first: `python -m benchmarks.nightly [SEGMENTS TRIPS]`."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import ROADGRAPH, measure, simulated_city


def main(segments=50_000, trips=10_000):
    with tempfile.TemporaryDirectory() as folder:
        city = shutil.copytree(simulated_city(segments, trips), Path(folder, "city"))
        nights = []
        for name, day in (("first", 25), ("unchanged", 25), ("network saved again", 25), ("a later --date", 26)):
            if name == "network saved again":
                (city / "network.parquet").touch()
            night = measure(*ROADGRAPH, "run", city / "roadgraph.toml", f"--date=2024-03-{day}", "--json")
            nights.append(night.seconds)
            stages = json.loads(night.output)["stages"]
            ran = ", ".join(
                f"{stage} {done['seconds']:.1f}" for stage, done in stages.items() if done["state"] == "ran"
            )
            print(
                f"{name}: {night.seconds:.2f} s, {night.seconds / nights[0]:.1%} of the first; ran: {ran or 'nothing'}"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

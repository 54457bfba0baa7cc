"""Every job through every interface, beside a bare Spark session: python -m benchmarks.sweep [small|large|quick]...

`small` is a simulated city of the demo's size with another seed, and `large` has ten times its segments and trips.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import HERE, ROADGRAPH, WORK, measure

BARE = """
from pyspark.sql import SparkSession
builder = SparkSession.builder.config("spark.driver.bindAddress", "127.0.0.1").config("spark.ui.enabled", "false")
builder.config("spark.log.level", "OFF").getOrCreate().sparkContext.parallelize([1], 1).map(abs).collect()
"""
API = "import json, sys, roadgraph; roadgraph.run(json.loads(sys.argv[1]), json.loads(sys.argv[2]))"
SUBMIT = (Path(sys.executable).parent / "spark-submit", "--master", "local[*]", "--conf", "spark.ui.enabled=false")
FILES = {"network": "network.parquet", "gps": "gps.parquet", "counts": "counts.csv", "snapshots": "snapshots.csv"}
# For each command: its inputs, and the stages that it asks for.
JOBS = {
    "match": (("network", "gps"), ["routes", "traffic"]),
    "embed": (("network", "gps"), ["embed"]),
    "critical": (("network", "gps"), ["critical"]),
    "eta": (("network", "gps"), ["eta"]),
    "forecast": (("counts",), ["forecast"]),
    "removal": (("snapshots",), ["removal"]),
}


def city(size: int) -> Path:
    folder = WORK / f"sweep-{size}"
    if not (folder / "roadgraph.toml").exists():
        measure(*ROADGRAPH, "generate", "--segments", str(size), "--trips", str(size), "--seed", "7", "--out", folder)
    return folder


def time_job(job: str, folder: Path, interface: str) -> str:
    names, stages = JOBS[job]
    inputs = {name: str(folder / FILES[name]) for name in names}
    with tempfile.TemporaryDirectory() as out:
        flags = [job, "--out", out, *(part for name, path in inputs.items() for part in (f"--{name}", path))]
        flags += ["--horizon", "24"] if job == "forecast" else []
        config = {"out": out, "input": inputs} | ({"forecast": {"horizon": 24}} if job == "forecast" else {})
        commands = {
            "command": (*ROADGRAPH, *flags),
            "Python": (sys.executable, "-c", API, json.dumps(config), json.dumps(stages)),
            "spark-submit": (*SUBMIT, HERE.parent / "spark_jobs" / "command.py", *flags),
        }
        measured = measure(*commands[interface])
    return f"{interface} {measured.seconds:.1f} s, {measured.peak_gb:.1f} GB"


def quick() -> None:
    print(f"bare session: {measure(sys.executable, '-c', BARE).seconds:.1f} s")
    with tempfile.TemporaryDirectory() as out:
        query = Path(out) / "query.csv"
        query.write_text("".join((city(3000) / "cases.csv").read_text().splitlines(keepends=True)[:2]))
        for command in (
            ("demo", "--out", out),
            ("--help",),
            ("check", f"{out}/city/roadgraph.toml"),
            ("cases", "query", out, "--cases", query),
        ):
            print(f"{command[0]}: {measure(*ROADGRAPH, *command).seconds:.1f} s", flush=True)


def main(parts: list[str]) -> None:
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    if "quick" in parts:
        quick()
    for job in JOBS if "small" in parts else ():
        timings = [time_job(job, city(3000), interface) for interface in ("command", "Python", "spark-submit")]
        print(f"small {job}:", "; ".join(timings), flush=True)
    for job in JOBS if "large" in parts else ():
        if "network" in JOBS[job][0]:  # the city's other files do not grow with it
            print(f"large {job}:", time_job(job, city(30_000), "command"), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["quick", "small", "large"])

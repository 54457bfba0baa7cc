"""CSV GPS against a bare pyarrow read of the same files, each on one core, as in a Spark task.

python -m benchmarks.gps_reading [ROWS]
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.harness import DATA, WORK, measure
from roadgraph.config.sources import GpsSource
from roadgraph.readers.gps import read_fixes, read_trips

ZONE = "Europe/Berlin"
CAB_COLUMNS = ["lat", "lon", "occupied", "time"]
FORMS = {"epoch": None, "ISO, local": "%Y-%m-%d %H:%M:%S", "German": "%d.%m.%Y %H:%M:%S"}


def stream_file(rows: int, form: str) -> Path:
    """Return a CSV file of 500 vehicles that report in turn, and write it on first use."""
    path = WORK / "gps-reading" / f"{form.split(',')[0]}-{rows}.csv"
    if not path.exists():
        random, steps = np.random.default_rng(0), np.arange(rows)
        seconds = pa.array(1_713_139_200 + steps // 500 * 15 + steps % 15)
        lon, lat = (
            np.round(centre + random.normal(0, 1e-3, (rows // 500, 500)).cumsum(0).ravel(), 6)
            for centre in (13.4, 52.5)
        )
        if form == "German":
            lon, lat = (pc.replace_substring(pa.array(values).cast("string"), ".", ",") for values in (lon, lat))
        times = pc.strftime(seconds.cast(pa.timestamp("s")), FORMS[form]) if FORMS[form] else seconds
        vehicles = pa.array([f"cab{at}" for at in range(500)]).take(steps % 500)
        table = pa.table(
            {"vehicle_id": vehicles, "time": times, "lon": lon, "lat": lat, "occupied": steps // 20_000 % 2}
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        pyarrow.csv.write_csv(
            table, path, pyarrow.csv.WriteOptions(delimiter=";" if form == "German" else ",", quoting_style="none")
        )
    return path


def bare_read(files: list[Path], form: str) -> int:
    """The peer is told the separator, the decimal mark and the time format, which roadgraph has to find."""
    options = {
        "read_options": pyarrow.csv.ReadOptions(use_threads=False, column_names=CAB_COLUMNS if form == "cabs" else None)
    }
    options["parse_options"] = pyarrow.csv.ParseOptions(delimiter={"cabs": " ", "German": ";"}.get(form, ","))
    if form == "German":
        options["convert_options"] = pyarrow.csv.ConvertOptions(decimal_point=",", timestamp_parsers=[FORMS[form]])
    return sum(len(pyarrow.csv.read_csv(file, **options)) for file in files)


def best_of_three(*readers: Callable[[], int]) -> list[float]:
    best = [np.inf] * len(readers)
    for _ in range(3):
        counts = set()
        for index, read in enumerate(readers):
            started = time.perf_counter()
            counts.add(read())
            best[index] = min(best[index], time.perf_counter() - started)
        assert len(counts) == 1
    return best


def compare(form: str, source: GpsSource, files: list[Path]) -> None:
    bare, ours = best_of_three(
        lambda: bare_read(files, form), lambda: sum(len(batch.table) for batch in read_fixes(source, ZONE))
    )
    print(f"{form}: pyarrow {bare:.3f} s, roadgraph {ours:.3f} s, {bare / ours:.2f} of pyarrow's speed")


def peak_kb() -> int:
    """getrusage would report the parent's peak, which outlives exec."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def report_growth(path: str) -> None:
    """Print the time and the added memory of reading a file, and of also cutting it into trips."""
    read_trips(GpsSource(path=str(stream_file(5000, "epoch"))), ZONE)
    source, before = GpsSource(path=path), peak_kb()
    steps = {"read": lambda: sum(1 for _ in read_fixes(source, ZONE)), "read and cut": lambda: read_trips(source, ZONE)}
    for label, step in steps.items():
        started = time.perf_counter()
        step()
        added = peak_kb() - before
        print(f"{label} {time.perf_counter() - started:.2f} s, +{added / 1024:.0f} MB", end="; ")


def main(rows: int) -> None:
    for form in FORMS:
        compare(form, GpsSource(path=str(stream_file(rows, form))), [stream_file(rows, form)])
    if (cabs := DATA / "san_francisco" / "cabs").is_dir():
        compare("cabs", GpsSource(path=str(cabs), header=CAB_COLUMNS), sorted(cabs.iterdir()))
    for size in (rows, 10 * rows):
        script = f"from benchmarks.gps_reading import report_growth; report_growth({str(stream_file(size, 'epoch'))!r})"
        print(f"{size:,} rows:", measure(sys.executable, "-c", script).output)


if __name__ == "__main__":
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)

"""What all benchmarks share: where the data is, peers in environments of their own, and timing whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

HERE = Path(__file__).parent
DATA = Path(os.environ.get("ROADGRAPH_DATA", HERE.parents[1] / "shared" / "data"))
WORK = Path(os.environ.get("ROADGRAPH_BENCH", Path(tempfile.gettempdir()) / "roadgraph-bench"))
ROADGRAPH = (sys.executable, "-m", "roadgraph")


class Measured(NamedTuple):
    seconds: float
    peak_gb: float
    """The largest sum of resident memory over the process and all its descendants."""
    output: str


def measure(*command: str | Path) -> Measured:
    """Run a command to its end."""
    with tempfile.TemporaryFile("w+") as output:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen([str(part) for part in command], stdout=output)
        while process.poll() is None:
            peak = max(peak, _resident_bytes(process))
            time.sleep(min(0.2, 0.005 + (time.perf_counter() - started) / 100))
        seconds = time.perf_counter() - started
        if process.returncode:
            raise SystemExit(f"failed with exit code {process.returncode}: {command}")
        output.seek(0)
        return Measured(seconds, peak / 1e9, output.read())


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return sum(member.memory_info().rss for member in (process, *process.children(recursive=True)))
    except psutil.NoSuchProcess:
        return 0


def peer_python(name: str, *requirements: str) -> Path:
    """Return the Python of an environment that holds `requirements`, and make it on first use."""
    environment = WORK / "peers" / name
    python, stamp = environment / "bin" / "python", environment / "installed.txt"
    if not stamp.exists() or stamp.read_text() != " ".join(requirements):
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        stamp.write_text(" ".join(requirements))
    return python


def simulated_city(segments: int, trips: int) -> Path:
    """Return the folder of a generated city, and make it on first use."""
    folder = WORK / f"city-{segments}-{trips}"
    if not (folder / "routes.parquet").exists():
        measure(*ROADGRAPH, "generate", "--segments", str(segments), "--trips", str(trips), "--out", folder)
    return folder

"""Write a simulated city as ordinary input files, in batches."""

import json
import logging
import os
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from roadgraph.errors import ConfigError, StoreError
from roadgraph.schema import ROUTES
from roadgraph.simulate import CONFIG, FILES, MARKER, records, tables
from roadgraph.simulate.city import City, build_city
from roadgraph.simulate.trips import simulate_trips

MIN_SEGMENTS, MAX_SEGMENTS, MAX_TRIPS = 200, 10_000_000, 10_000_000
BATCH_SEGMENTS = 500_000

log = logging.getLogger("roadgraph")


def generate(folder: str | os.PathLike[str], segments: int, trips: int, seed: int = 0) -> dict[str, int]:
    """Write a city into `folder`, and return how many segments, trips, route rows and fixes it has."""
    _check_request(os.fspath(folder), segments, trips, seed)
    folder = Path(folder).expanduser()
    if not (folder / MARKER).exists() and (taken := [name for name in FILES if (folder / name).exists()]):
        raise StoreError(f"{folder / taken[0]} exists and is not simulated. Choose another --out.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".draft-") as name:
            draft, city = Path(name), build_city(segments, seed)
            _write_network(draft, city)
            counts = {"segments": len(city), "trips": trips, **_write_trips(draft, city, trips, seed)}
            _write_records(draft, city, seed)
            (draft / CONFIG).write_text(_config(trips))
            (draft / MARKER).write_text(json.dumps({"asked_segments": segments, "seed": seed, **counts}))
            for file in (MARKER, *FILES):
                (draft / file).replace(folder / file)
    except OSError as error:
        raise StoreError(f"{folder}: cannot write here: {error.strerror or error}.") from None
    return counts


def _check_request(folder: str, segments: int, trips: int, seed: int) -> None:
    if "://" in folder:
        raise ConfigError("A simulated city is written to a local folder, not a URI. Copy it from there.")
    limits = {"segments": (segments, MIN_SEGMENTS, MAX_SEGMENTS), "trips": (trips, 0, MAX_TRIPS)}
    for flag, (value, least, most) in (limits | {"seed": (seed, 0, 2**31 - 1)}).items():
        if not least <= value <= most:
            raise ConfigError(f"--{flag} must be from {least:,} to {most:,}, not {value:,}.")


def _write_network(folder: Path, city: City) -> None:
    repeating = ["name", "road_class", "speed_kph", "lanes"]
    with pq.ParquetWriter(folder / "network.parquet", tables.NETWORK, use_dictionary=repeating) as file:
        for start in range(0, len(city), BATCH_SEGMENTS):
            file.write_table(tables.network_table(city, slice(start, start + BATCH_SEGMENTS)))


def _write_trips(folder: Path, city: City, count: int, seed: int) -> dict[str, int]:
    """One thread writes a batch while this one drives the next."""
    options: dict[str, Any] = {
        "use_dictionary": ["trip_id", "piece", "position"],
        "write_statistics": ["time", "enter_time"],
    }
    rows = {"route_rows": 0, "fixes": 0}
    with (
        pq.ParquetWriter(folder / "routes.parquet", ROUTES, **options) as routes,
        pq.ParquetWriter(folder / "gps.parquet", tables.GPS, **options) as gps,
        ThreadPoolExecutor(1) as writer,
    ):
        writing: list[Future[None]] = []
        for batch, (trips, fixes) in enumerate(simulate_trips(city, count, seed), 1):
            for written in writing:
                written.result()
            writing = [
                writer.submit(routes.write_table, tables.routes_table(city, trips)),
                writer.submit(gps.write_table, tables.gps_table(trips, fixes)),
            ]
            rows["route_rows"] += len(trips.segment)
            rows["fixes"] += len(fixes.time)
            if batch % 10 == 0:
                log.info("  %s of %s trips", f"{trips.first + len(trips.offsets) - 1:,}", f"{count:,}")
        for written in writing:
            written.result()
    return rows


def _write_records(folder: Path, city: City, seed: int) -> None:
    random = np.random.default_rng([seed, 2])
    snapshots, nodes = records.snapshot_tables(city, random)
    frames = {"snapshots": snapshots, "nodes": nodes, "closures": records.closure_table(city)}
    frames |= {"counts": records.count_table(city, random), "cases": records.case_table(city, random)}
    for name, frame in frames.items():
        frame.to_csv(folder / f"{name}.csv", index=False, date_format="%Y-%m-%dT%H:%M:%SZ")


def _config(trips: int) -> str:
    gps = 'gps = "gps.parquet" # or the true routes: routes = "routes.parquet"\nclosures = "closures.csv"\n'
    return f"""\
# A simulated city. `roadgraph run {CONFIG}` runs every job on it.
out = "results"

[input]
network = "network.parquet"
{gps if trips else ""}counts = "counts.csv"
snapshots = "snapshots.csv"
nodes = "nodes.csv"
cases = "cases.csv"
"""

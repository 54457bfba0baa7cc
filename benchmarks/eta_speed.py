"""The speed of predictions: python -m benchmarks.eta_speed [COPIES], after python -m benchmarks.eta.

The batch is San Francisco's unbroken routes, COPIES times over under new ids and on later days.
"""

import os
import sys
import time

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import roadgraph
from benchmarks.eta import RESULTS
from benchmarks.harness import ROADGRAPH, WORK, measure

SINGLES = 500


def batch_file(results, copies):
    file = WORK / f"eta-routes-{copies}.parquet"
    if not file.exists():
        trips = results.table("trips").filter(pc.field("pieces") == 1)
        rows = results.table("routes").select(["trip_id", "position", "segment_id", "distance_m"])
        rows = rows.filter(pc.is_in(rows["trip_id"], trips["trip_id"]))
        rows = rows.append_column("depart_time", trips["depart_time"].take(pc.index_in(rows[0], trips["trip_id"])))
        with pq.ParquetWriter(file, rows.schema) as writer:
            for copy in range(copies):
                ids = pc.binary_join_element_wise(rows["trip_id"], str(copy), "#")
                later = pc.add(rows["depart_time"], pa.scalar(copy * 86_400, pa.duration("s")))
                writer.write_table(rows.set_column(0, "trip_id", ids).set_column(4, "depart_time", later))
    return file


def time_singles(results):
    predictor, rows = results.travel_times(), results.run.stage("routes").table("routes", part=0).to_pandas()
    routes = rows[rows.piece == 0].groupby("trip_id").segment_id.agg(list)[:SINGLES]
    lines = results.to_geopandas().set_index("segment_id").geometry
    ends = [(lines[route[0]].coords[0], lines[route[-1]].coords[-1]) for route in routes]
    calls = {"route": [(route,) for route in routes], "between": ends}
    for name, queries in calls.items():
        milliseconds = []
        for query in [queries[0], *queries]:
            started = time.perf_counter()
            getattr(predictor, name)(*query, "2008-06-12 08:30")
            milliseconds.append(1000 * (time.perf_counter() - started))
        median, slow = np.percentile(milliseconds[1:], [50, 99])
        print(f"{name}(): median {median:.2f} ms, 99th percentile {slow:.2f} ms")


def main() -> None:
    results, answers = roadgraph.open(RESULTS), WORK / "eta-answers.parquet"
    file = batch_file(results, int(sys.argv[1]) if sys.argv[1:] else 7)
    time_singles(results)
    predict = (*ROADGRAPH, "predict", RESULTS, "--routes", file, "--to", answers)
    cores = len(os.sched_getaffinity(0))
    for name, used, command in (
        ("one core", 1, ("taskset", "-c", str(min(os.sched_getaffinity(0))), *predict)),
        ("all cores", cores, predict),
        ("Spark", cores, (*predict, "--spark")),
    ):
        seconds, peak_gb, _ = measure(*command)
        count = pq.read_metadata(answers).num_rows
        rate = count / seconds / used
        print(f"{name}: {count:,} routes in {seconds:.1f} s, {rate:,.0f} a second a core, {peak_gb:.1f} GB")


if __name__ == "__main__":
    main()

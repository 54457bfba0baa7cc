"""How far vectors move overnight: python -m benchmarks.embedding_overnight.

The second night has one more day of trips, and 0.1% of the segments changed.
"""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import roadgraph
from benchmarks.embedding_quality import judge_of, unit, vectors_of
from benchmarks.harness import simulated_city

SEGMENTS, TRIPS, CHANGED, CLEAR_HOPS = 200_000, 40_000, 0.001, 5


def main() -> None:
    city = simulated_city(SEGMENTS, TRIPS)
    streets = pq.read_table(city / "network.parquet")
    # Half of the changed segments close and half open, on the second night.
    changed = np.random.default_rng(0).permutation(len(streets))[: round(CHANGED * len(streets))]
    with tempfile.TemporaryDirectory() as scratch:
        nights = []
        for absent, day in zip(np.array_split(changed, 2), ("2024-03-23", "2024-03-24"), strict=True):
            network = Path(scratch) / "network.parquet"
            pq.write_table(streets.filter(~np.isin(np.arange(len(streets)), absent)), network)
            inputs = {"network": network, "routes": {"path": city / "routes.parquet", "max_rejected": 0.2}}
            results = roadgraph.run({"out": f"{scratch}/out", "date": day, "input": inputs}, ["embed"])
            ids, vectors = results.table("segments")["segment_id"], vectors_of(results)
            near = pc.is_in(ids, streets["link_id"].take(changed).combine_chunks()).to_numpy()
            adjacency = judge_of(results).adjacency
            for _ in range(CLEAR_HOPS):
                near = near | adjacency @ near
            nights.append((ids.filter(pa.array(~near)), unit(vectors - vectors.mean(axis=0))[~near]))
    (old_ids, old), (new_ids, new) = nights
    rows = pc.index_in(new_ids, old_ids.combine_chunks()).fill_null(-1).to_numpy()
    cosines = (new * old[rows]).sum(axis=1)[rows >= 0]
    low, median = np.quantile(cosines, [0.05, 0.5])
    print(f"{len(cosines):,} segments away from the changes: median centred cosine {median:.4f}, 5% below {low:.4f}")


if __name__ == "__main__":
    main()

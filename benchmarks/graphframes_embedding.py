"""DeepWalk against the Spark peer, both as whole processes: `python -m benchmarks.graphframes_embedding [SEGMENTS]`."""

import sys
import tempfile

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

import roadgraph
from benchmarks.embedding_quality import judge_of, vectors_of
from benchmarks.harness import ROADGRAPH, measure, simulated_city


def main(segments=10_000):
    network = simulated_city(segments, 0) / "network.parquet"
    with tempfile.TemporaryDirectory() as folder:
        ours = measure(
            *ROADGRAPH, "embed", "--network", network, "--out", f"{folder}/ours", "--set=walks.method=deepwalk"
        )
        peer = measure(sys.executable, "-m", "benchmarks.graphframes_peer", network, folder)
        results, theirs = roadgraph.open(f"{folder}/ours"), pq.read_table(f"{folder}/vectors")
        rows = pc.index_in(results.table("segments")["segment_id"], theirs["id"].cast("string"))
        judge = judge_of(results)
        for name, run, vectors in (
            ("roadgraph", ours, vectors_of(results)),
            ("GraphFrames", peer, np.array(theirs["vector"].take(rows).to_pylist())),
        ):
            quality = f"recall@10 {judge.recall(vectors):.3f}, hop correlation {judge.hop_correlation(vectors):.3f}"
            print(f"{name}: {run.seconds:.1f} s, {run.peak_gb:.1f} GB, {quality}")
        print(f"ratio: {peer.seconds / ours.seconds:.1f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""`roadgraph embed` beside its peers: python -m benchmarks.embedding [--segments N] [--peers NAME ...].

Our time is the whole process, from the network file. A peer is handed the topology as a numeric edge list.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from scipy import sparse

import roadgraph
from benchmarks.embedding_quality import Judge, judge_of, vectors_of
from benchmarks.harness import HERE, ROADGRAPH, measure, peer_python, simulated_city

NODE2VEC = ("--set", "walks.method=node2vec", "--set", "walks.p=1", "--set", "walks.q=0.25")


def embed(network: Path, out: Path, *flags: str):
    return measure(*ROADGRAPH, "embed", "--network", network, "--out", out, *NODE2VEC, *flags)


def write_edges(judge: Judge, path: Path) -> Path:
    edges = sparse.triu(judge.adjacency).tocoo()
    pyarrow.csv.write_csv(pa.table([edges.row, edges.col], ["a", "b"]), path, pa.csv.WriteOptions(include_header=False))
    return path


def write_walks(network: Path, segment_ids: pa.ChunkedArray, folder: Path) -> Path:
    embed(network, folder / "kept", "--set", "walks.keep=true")
    walks = roadgraph.open(folder / "kept").table("walks")["segments"].combine_chunks()
    numbers = pc.index_in(walks.flatten(), segment_ids).cast(pa.string())
    shuffled = pa.ListArray.from_arrays(walks.offsets, numbers).take(np.random.default_rng(0).permutation(len(walks)))
    pq.write_table(pa.table({"segments": shuffled}), folder / "walks.parquet", row_group_size=50_000)
    return folder / "walks.parquet"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--segments", type=int, default=1_000_000)
    parser.add_argument("--peers", nargs="*", default=["ensmallen"], choices=["ensmallen", "fastnode2vec", "mllib"])
    arguments = parser.parse_args()
    network = simulated_city(arguments.segments, 0) / "network.parquet"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        small = simulated_city(3000, 0) / "network.parquet"
        embed(small, folder / "warm", "--set", "partition.max_segments=1000")  # fills numba's cache
        ours = embed(network, folder / "ours")
        results = roadgraph.open(folder / "ours")
        judge, vectors = judge_of(results), vectors_of(results)
        borders = judge.at_borders(results.table("partitions")["partition"].to_numpy())
        print(f"{len(vectors):,} segments; our recall@10 at partition borders: {judge.recall(vectors, borders):.3f}")

        def report(name, measured, vectors):
            speed = f"{measured.seconds:.1f} s ({measured.seconds / ours.seconds:.1f}x), {measured.peak_gb:.1f} GB"
            print(f"{name}: {speed}, recall@10 {judge.recall(vectors):.3f}, hops {judge.hop_correlation(vectors):.3f}")

        report("roadgraph", ours, vectors)
        for peer in arguments.peers:
            if peer == "mllib":
                python, source = sys.executable, write_walks(network, results.table("segments")["segment_id"], folder)
            else:
                python = peer_python("embedding", "ensmallen==0.8.100", "fastnode2vec==0.0.7")
                source = write_edges(judge, folder / "edges.csv")
            out = folder / "peer.npy"
            report(
                peer, measure(python, HERE / "embedding_peers.py", peer, source, str(len(vectors)), out), np.load(out)
            )


if __name__ == "__main__":
    main()

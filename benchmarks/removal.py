"""Edge removal: `python -m benchmarks.removal indices | road [EDGES] | road-job [EDGES] | air | air-job | turns`."""

import sys
import tempfile
import timeit
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import DATA, HERE, ROADGRAPH, WORK, measure
from roadgraph.removal.indices import edge_indices

CONFIG = HERE.parent / "conf" / "us_air.toml"


def indices() -> None:
    """Both sides start from one month's edge list, and build their own graph."""
    import pandas as pd

    from benchmarks.removal_peer import networkx_indices
    from roadgraph.removal.series import build_snapshot

    rows = pd.read_csv(DATA / "us_air" / "edges.csv.gz").query("month == '2018-01' and source != target")
    source, target = np.split(pd.factorize(pd.concat([rows["source"], rows["target"]]))[0], 2)
    edges = build_snapshot(source, target, rows["flights"].to_numpy())
    arrays = edges.source, edges.target, edges.weight.astype(np.float64)
    listed = list(zip(*(array.tolist() for array in arrays), strict=True))
    np.testing.assert_allclose(edge_indices(*arrays), networkx_indices(listed), rtol=1e-10)
    ours = _best_ms(lambda: edge_indices(*arrays), 100)
    print(f"{len(listed):,} edges; roadgraph, 22 indices: {ours:.2f} ms")
    for count, weighted in ((22, True), (11, False)):
        theirs = _best_ms(lambda weighted=weighted: networkx_indices(listed, weighted), 3)
        print(f"networkx, {count} indices: {theirs:.0f} ms, {theirs / ours:.0f} times as long")


def _best_ms(function: Callable[[], object], repeats: int) -> float:
    return 1000 * min(timeit.repeat(function, number=1, repeat=repeats))


def street_grid(edges: int) -> tuple[np.ndarray, np.ndarray]:
    """A square grid, with a diagonal in every fifth block so that it has triangles."""
    side = round((edges / 2.2) ** 0.5)
    node = np.arange(side * side, dtype=np.int32).reshape(side, side)
    pairs = [(node[:, :-1], node[:, 1:]), (node[:-1], node[1:]), (node[:-1, :-1:5], node[1:, 1::5])]
    source, target = (np.concatenate([pair[end].ravel() for pair in pairs]) for end in (0, 1))
    return source, target


def road(edges: str = "5010000") -> None:
    measured = measure(sys.executable, "-m", "benchmarks.removal", "road-indices", edges)
    print(f"{measured.output.strip()}; the process: {measured.seconds:.1f} s, {measured.peak_gb:.2f} GB")


def road_indices(edges: str) -> None:
    source, target = street_grid(int(edges))
    weight = np.random.default_rng(0).integers(1, 100, len(source)).astype(np.float64)
    seconds = timeit.timeit(lambda: edge_indices(source, target, weight), number=1)
    print(f"22 indices of {len(source):,} edges: {seconds:.1f} s")


def road_job(edges: str = "5010000") -> None:
    """The whole command, on three days of Poisson counts."""
    path = WORK / f"road-snapshots-{edges}.parquet"
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        random = np.random.default_rng(0)
        source, target = street_grid(int(int(edges) * 1.15))
        demand, days = random.lognormal(1.7, 1.4, len(source)), []
        for day in (1, 2, 3):
            weight = random.poisson(demand)
            rows = {"source": source[weight > 0], "target": target[weight > 0], "weight": weight[weight > 0]}
            days.append(pa.table({"period": pa.repeat(f"2024-05-0{day}", len(rows["weight"]))} | rows))
        pq.write_table(pa.concat_tables(days), path)
    _time_command("--snapshots", str(path))


def air_job() -> None:
    _time_command("--snapshots", str(DATA / "us_air" / "edges.csv.gz"))


def turns() -> None:
    _time_command("--config", str(HERE.parent / "conf" / "san_francisco.toml"), "--turns", "day")


def _time_command(*arguments: str) -> None:
    with tempfile.TemporaryDirectory() as out:
        measured = measure(*ROADGRAPH, "removal", *arguments, "--out", out)
    print(f"{measured.output}{measured.seconds:.1f} s, {measured.peak_gb:.2f} GB")


def air() -> None:
    """The default's backtest on the test months, and on the 2020 shock with the same model."""
    import roadgraph
    from roadgraph.config import load_config

    for first, last in (("2018-07", "2019-11"), ("2020-02", "2020-12")):
        bounds = {"removal.test_from": first, "removal.test_until": last, "out": WORK / "us_air"}
        results = roadgraph.run(load_config(CONFIG, bounds))
        print(results.table("removal_backtest").to_pandas().to_string(index=False, float_format="%.4f"))
        print("Average precision, mean over the months:", results.facts["removal"]["mean_over_periods"])


if __name__ == "__main__":
    command, *arguments = sys.argv[1:] or ["indices"]
    jobs = {job.__name__: job for job in (indices, road, road_indices, road_job, air, air_job, turns)}
    jobs[command.replace("-", "_")](*arguments)

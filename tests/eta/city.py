"""A small simulated city, and runs of the travel-time jobs on it."""

from datetime import UTC, datetime

import pyarrow.parquet as pq

from roadgraph.simulate.files import generate
from tests.support import run_inline

CUT = datetime(2024, 3, 19, tzinfo=UTC)


def make_city(folder):
    generate(str(folder), 600, 2000)
    return folder


def run_job(stage, city, out, routes=None, **settings):
    path = city / "routes.parquet"
    if routes is not None:
        pq.write_table(routes, path := out / "routes.parquet")
    config = {
        "out": str(out / "results"),
        "input": {"network": str(city / "network.parquet"), "routes": str(path)},
        "tuning": {"trials": 2, "max_trees": 30},
        "partition": {"max_segments": 300},
    }
    return run_inline(config | settings | {"eta": {"test_from": CUT} | settings.get("eta", {})}, [stage])

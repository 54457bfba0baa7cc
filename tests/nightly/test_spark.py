import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import roadgraph
from roadgraph.config.spark import SparkSettings
from roadgraph.errors import ConfigError, RoadgraphError
from roadgraph.pipeline.cluster import Cluster
from tests.support import grid_segments, write_network


@pytest.fixture
def cluster():
    return Cluster(SparkSettings())


@pytest.mark.spark
def test_a_task_has_one_numba_blas_and_xgboost_thread(cluster):
    def threads(_):
        import numba
        import threadpoolctl
        import xgboost  # noqa: F401

        return {numba.config.NUMBA_NUM_THREADS, *(pool["num_threads"] for pool in threadpoolctl.threadpool_info())}

    assert cluster.map(threads, [0]) == [{1}]


@pytest.mark.spark
def test_a_task_that_dies_once_is_tried_again_and_one_that_always_dies_is_one_line(cluster, tmp_path):
    def die_unless_marked(mark):
        if not os.path.isdir(mark):
            os.makedirs(tmp_path / "died", exist_ok=True)
            os._exit(9)
        return "alive"

    assert cluster.map(die_unless_marked, [tmp_path / "died"]) == ["alive"]
    with pytest.raises(RoadgraphError, match="Tasks died, most likely for lack of memory"):
        cluster.map(die_unless_marked, [tmp_path / "never"])


@pytest.mark.spark
def test_executors_without_the_environment_are_told_how_to_get_it(cluster):
    with pytest.raises(ConfigError, match="scripts/pack"):
        cluster.map(__import__, ["a_package_that_executors_lack"])


def test_the_package_runs_from_an_archive_where_nothing_can_be_cached(tmp_path):
    package = Path(roadgraph.__file__).parent
    with zipfile.ZipFile(tmp_path / "roadgraph.zip", "w") as archive:
        for file in package.rglob("*"):
            if "__pycache__" not in file.parts:
                archive.write(file, file.relative_to(package.parent))
    nowhere = str(tmp_path / "roadgraph.zip" / "home")  # not even root can write under a file
    environment = {"PYTHONPATH": str(tmp_path / "roadgraph.zip"), "HOME": nowhere, "XDG_CACHE_HOME": nowhere}
    script = "import sys, roadgraph; assert '.zip' in roadgraph.__file__\n"
    script += (
        "print(roadgraph.run({'out': 'out', 'input.network': sys.argv[1]}, ['network']).table('segments').num_rows)"
    )
    command = [sys.executable, "-c", script, write_network(grid_segments(3), tmp_path / "grid.parquet")]
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "24\n", done.stderr

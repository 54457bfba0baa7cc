"""A standalone master and two workers on loopback, and the packed job submitted from outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pyspark
import pytest

import roadgraph
from tests.nightly.city import differing, embed_config
from tests.nightly.servers import free_ports, kill_tree, listens, running, wait_for

ROOT, SPARK_HOME = Path(__file__).parents[2], Path(pyspark.__file__).parent
RAM_DISK = "/dev/shm"
LIGHT_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
# Neither the checkout nor its environment is on any path.
ENVIRONMENT = {
    "PATH": os.pathsep.join([os.path.dirname(shutil.which("java") or "/bin/"), "/usr/bin", "/bin"]),
    "JAVA_HOME": os.environ.get("JAVA_HOME", ""),
    "SPARK_HOME": str(SPARK_HOME),
    "SPARK_LOCAL_IP": "127.0.0.1",
    "SPARK_DAEMON_JAVA_OPTS": f"{LIGHT_JVM} -Dspark.master.rest.enabled=false -Dspark.worker.timeout=3600",
    "AWS_EC2_METADATA_DISABLED": "true",
}

pytestmark = [pytest.mark.spark, pytest.mark.skipif(sys.platform != "linux", reason="the archive is for Linux")]


@pytest.fixture
def folder(tmp_path):
    # The environment is unpacked four times. Some disks take minutes to delete that, so a roomy RAM disk is better.
    in_memory = (
        os.path.isdir(RAM_DISK) and min(shutil.disk_usage(RAM_DISK).free, psutil.virtual_memory().available) > 14e9
    )
    in_memory = in_memory and not os.statvfs(RAM_DISK).f_flag & os.ST_NOEXEC
    with tempfile.TemporaryDirectory(dir=RAM_DISK if in_memory else tmp_path) as path:
        yield Path(path)


@pytest.fixture
def cluster(folder):
    port, *ui_ports = free_ports(4)
    url = f"spark://127.0.0.1:{port}"
    with ExitStack() as stack:

        def start(role, *options):
            command = [SPARK_HOME / "bin/spark-class", f"org.apache.spark.deploy.{role.lower()}.{role}"]
            command += ["--host", "127.0.0.1", "--webui-port", (ui_port := ui_ports.pop()), *options]
            environment = ENVIRONMENT | {"SPARK_LOCAL_DIRS": str(folder / f"scratch-{ui_port}")}
            return stack.enter_context(running(command, folder / f"{ui_port}.log", env=environment, cwd=folder))

        wait_for(lambda: listens(port), start("Master", "--port", port))
        yield url, [start("Worker", "--cores", 1, "--memory", "1g", "--work-dir", folder / name, url) for name in "ab"]


def test_the_packed_job_survives_a_killed_executor_and_gives_the_local_tables(cluster, folder, city, embedded):
    url, workers = cluster
    archive, driver_environment = folder / "roadgraph-env.tar.gz", folder / "driver"
    subprocess.run([sys.executable, ROOT / "scripts/pack_environment.py", archive, "--compression=0"], check=True)
    driver_environment.mkdir()
    subprocess.run(["tar", "-xf", archive, "-C", driver_environment], check=True)
    config = embed_config(city, folder / "out")
    config |= {f"input.{name}": path for name, path in config.pop("input").items()}
    (folder / "city.toml").write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in config.items()))
    properties = {
        "spark.pyspark.driver.python": driver_environment / "bin/python",
        "spark.pyspark.python": "./environment/bin/python",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.cores.max": 2,
        "spark.network.timeout": "1h",  # a busy machine is not a lost executor
        "spark.scheduler.minRegisteredResourcesRatio": 1,
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "600s",
        "spark.executor.extraJavaOptions": LIGHT_JVM,
        "spark.local.dir": folder / "scratch",
    }
    command = [SPARK_HOME / "bin/spark-submit", "--master", url, "--archives", f"{archive}#environment"]
    command += ["--driver-java-options", LIGHT_JVM, *(f"--conf={name}={value}" for name, value in properties.items())]
    command += [shutil.copy(ROOT / "spark_jobs/nightly.py", folder), "city.toml", "--only", "embed"]
    with running(command, folder / "driver.log", env=ENVIRONMENT, cwd=folder) as driver:
        wait_for(lambda: list(folder.glob("out/runs/*/network/manifest.json")), driver)
        # Frozen first, so that the executor surely dies with a task in hand.
        victim = next(
            executor for worker in workers for executor in psutil.Process(worker.pid).children() if executor.children()
        )
        number = victim.cmdline()[victim.cmdline().index("--executor-id") + 1]
        for python in victim.children(recursive=True):
            python.suspend()
        time.sleep(0.5)  # for an answer that was already on its way
        wait_for(lambda: has_task(driver.log.read_text(), number), driver)
        kill_tree(victim.parent())  # its worker too, or a new executor would unpack the archive for nothing
        assert driver.wait() == 0, driver.log.read_text()[-3000:]
    assert re.search(rf"Lost executor {number}\b.*Starting task \d+\.1 in", driver.log.read_text(), re.DOTALL)
    assert differing(roadgraph.open(folder / "out"), embedded) == []


def has_task(log, executor):
    started = re.findall(rf"Starting task .*\(TID (\d+)\).*executor {executor}\b", log)
    return set(started) - set(re.findall(r"Finished task .*\(TID (\d+)\)", log))

"""Each fault ends in the tables of an undisturbed run."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from pyarrow import fs

import roadgraph
from roadgraph.config import load_config
from roadgraph.errors import ConfigError, StoreError
from roadgraph.pipeline.graph import plan
from roadgraph.pipeline.runner import run_pipeline
from roadgraph.pipeline.store import files
from roadgraph.pipeline.store.runs import RunStore
from roadgraph.results import Results
from tests.nightly.city import differing, embed_config, every_job_config, tables_of
from tests.nightly.servers import running, wait_for
from tests.nightly.toy import doubles, stored
from tests.support import InlineCluster, run_inline

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def clean(city, tmp_path_factory):
    return tables_of(run_inline(every_job_config(city, tmp_path_factory.mktemp("clean"))))


def litter(out):
    outputs = [output for run in RunStore(str(out)).runs() for output in run.stages.values()]
    listed = {Path(out, file.path) for output in outputs for file in output.files.values()}
    found = [path for path in Path(out, "runs").rglob("*") if path not in listed and "tables" not in path.parts]
    return [path for path in found if (not os.listdir(path) if path.is_dir() else path.suffix != ".json")]


def test_a_driver_killed_in_each_stage_resumes_and_readers_see_no_half_night(city, clean, tmp_path):
    config = every_job_config(city, tmp_path)
    last_night = run_inline(config, ["network"]).run.run_id
    command = [sys.executable, "-m", "tests.nightly.dying", city, tmp_path]
    deaths = subprocess.run(
        command, cwd=ROOT, capture_output=True, text=True, env=os.environ | {"OMP_NUM_THREADS": "1"}
    )
    places = [stage.name for stage in plan(config)[1:]] + ["published.json"]
    assert deaths.stdout.splitlines() == [f"{place} {-signal.SIGKILL} {last_night}" for place in places], deaths.stderr
    assert differing(run_inline(config), clean) == []
    assert litter(tmp_path) == []


def test_every_task_run_twice_changes_nothing(city, clean, tmp_path):
    class Twice(InlineCluster):
        def map(self, function, items, label=""):
            items = list(items)
            winners = super().map(function, items)
            super().map(function, items)
            return winners

    config = every_job_config(city, tmp_path)
    assert differing(Results(run_pipeline(config, None, Twice(config.spark))), clean) == []
    assert litter(tmp_path) == []


def flip_a_byte(path):
    with path.open("r+b") as file:
        first = file.read(1)
        file.seek(0)
        file.write(bytes([first[0] ^ 1]))


@pytest.mark.parametrize("damage", [os.unlink, lambda path: os.truncate(path, 9), flip_a_byte])
def test_a_damaged_shard_of_every_stage_is_rebuilt(city, embedded, tmp_path, damage):
    config = embed_config(city, tmp_path)
    for output in run_inline(config, ["embed"]).run.stages.values():
        damage(tmp_path / max(output.files.values(), key=lambda file: file.size).path)
    results = run_inline(config, ["embed"])
    assert differing(results, embedded) == []
    assert all(output.is_intact() for output in results.run.stages.values())


@pytest.mark.parametrize("record", ["manifest.json", "run.json"])
def test_a_truncated_record_is_rebuilt(toy, record):
    toy.run()
    for path in toy.out.rglob(record):
        os.truncate(path, 9)
    toy.run(seed=1)
    assert doubles(roadgraph.open(toy.out)) == [2, 4, 6, 8]


def test_a_file_lost_during_the_run_stops_it_from_publishing(toy):
    first = toy.run()
    toy.before_stage = lambda name, context: stored(first, "double", "doubles").unlink(missing_ok=True)
    with pytest.raises(StoreError, match="missing or cut short"):
        toy.run(("network", "counts"))
    assert RunStore(str(toy.out)).published_id() == first.run.run_id
    assert doubles(toy.run(("network", "counts"))) == [2, 4, 6, 8]


class FillingDisk:
    """The local disk, on which every write after the first few meets a full device."""

    def __init__(self, writes_left):
        self.disk, self.writes_left = fs.LocalFileSystem(), writes_left

    def __getattr__(self, name):
        return getattr(self.disk, name)

    def open_output_stream(self, path, compression):
        self.writes_left -= 1
        stream = self.disk.open_output_stream(path, compression)
        return stream if self.writes_left >= 0 else self.disk.open_append_stream("/dev/full")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux's always-full device")
@pytest.mark.parametrize("writes", range(11))  # each file, manifest and record of the run, its report and the pointer
def test_a_disk_that_fills_at_any_write_keeps_the_last_night(toy, writes):
    toy.run()
    toy.write("network", "5 6 7 8 ")
    disk = FillingDisk(writes)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "resolve", lambda location: (disk, location))
        with pytest.raises(StoreError, match="No space left on device"):
            toy.run()
    assert doubles(roadgraph.open(toy.out)) == [2, 4, 6, 8]
    assert not [path for path in toy.out.rglob("*-*") if path.is_file() and not path.stat().st_size]
    assert doubles(toy.run()) == [10, 12, 14, 16]


def test_a_second_run_is_refused_while_the_first_lives_and_not_once_it_is_dead(toy):
    hold = "import sys, time; from roadgraph.pipeline.store.runs import RunStore as Store\n"
    hold += "with Store(sys.argv[1]).writing(): print('held', flush=True); time.sleep(600)"
    with running([sys.executable, "-c", hold, toy.out], toy.folder / "log") as first:
        wait_for(lambda: "held" in first.log.read_text(), first)
        with pytest.raises(StoreError, match="another run is writing here"):
            toy.run()
    assert doubles(toy.run()) == [2, 4, 6, 8]


@pytest.mark.skipif(not os.path.exists("/proc/self/cwd"), reason="needs a path that differs by working directory")
@pytest.mark.parametrize(
    ("key", "message"), [("out", "cannot read and write out"), ("input.gps", "cannot see .*input.gps")]
)
def test_a_path_that_executors_cannot_see_is_refused_before_any_stage(city, tmp_path, monkeypatch, key, message):
    class Elsewhere(InlineCluster):
        is_remote = True

        def map(self, function, items, label=""):
            with pytest.MonkeyPatch.context() as patch:
                patch.chdir(ROOT / "tests")
                return super().map(function, items)

    monkeypatch.chdir(tmp_path)
    (tmp_path / "private").symlink_to(tmp_path if key == "out" else city / "gps.parquet")
    config = load_config(embed_config(city, tmp_path), {key: "/proc/self/cwd/private"})
    with pytest.raises(ConfigError, match=message):
        run_pipeline(config, ["embed"], Elsewhere(config.spark))
    assert os.listdir(tmp_path / "runs") == []

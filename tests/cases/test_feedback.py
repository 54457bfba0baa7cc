import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from roadgraph.cases.feedback import feedback_location, read_feedback, record_feedback
from roadgraph.errors import ConfigError, InputError, StoreError

WRITER = """
import sys
from roadgraph.cases.feedback import record_feedback
for n in range(int(sys.argv[3])):
    record_feedback(sys.argv[1], ["a"], ["b"], {f"{sys.argv[2]}-{n}": {"note": "x" * 5000}})
    print(n, flush=True)
"""


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "feedback" / "cases.sqlite")


def start_writer(path, name, count):
    return subprocess.Popen([sys.executable, "-c", WRITER, path, name, str(count)], stdout=subprocess.PIPE)


def test_several_writers_lose_nothing(path):
    for writer in [start_writer(path, name, 15) for name in "wxyz"]:
        writer.communicate()
        assert writer.returncode == 0
    feedback = read_feedback(path)
    assert (feedback.verdicts, len(feedback.retained)) == ({"a": (60, 0), "b": (0, 60)}, 60)


def test_a_killed_writer_leaves_whole_records_and_all_that_it_confirmed(path):
    confirmed = 0
    for name in "xyz":
        with start_writer(path, name, 10**6) as writer:
            confirmed += len([writer.stdout.readline() for _ in range(5)])
            writer.kill()
    feedback = read_feedback(path)
    assert feedback.verdicts["a"][0] == feedback.verdicts["b"][1] == len(feedback.retained) >= confirmed


def test_a_refused_record_changes_nothing_and_a_repeated_one_is_harmless(path):
    for _ in range(2):
        record_feedback(path, retained={"n'1": {"cause": "x'); DROP TABLE retained; --"}})
    with pytest.raises(InputError, match="already retained"):
        record_feedback(path, ["a"], retained={"n2": {}, "n'1": {"cause": "other"}})
    assert read_feedback(path) == ({}, {"n'1": {"cause": "x'); DROP TABLE retained; --"}})


def test_a_newer_or_damaged_file_is_refused_and_left_alone(path):
    record_feedback(path, ["a"])
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(StoreError, match="newer roadgraph"):
        read_feedback(path)
    with open(path, "w+") as file:
        file.write("not a database" * 100)
        file.flush()
        with pytest.raises(StoreError, match="cannot use the feedback file"):
            record_feedback(path, ["a"])
        file.seek(0)
        assert file.read() == "not a database" * 100


def test_a_remote_store_needs_a_local_place_for_feedback():
    with pytest.raises(ConfigError, match="feedback_path"):
        record_feedback(feedback_location("s3://bucket/city", None), ["a"])

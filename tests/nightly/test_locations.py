import pytest

from roadgraph import uris
from roadgraph.locations import list_files, s3_settings


@pytest.fixture(autouse=True)
def _forget_connections(monkeypatch):
    monkeypatch.setattr(uris, "_connections", {})
    monkeypatch.setattr(uris, "_schemes", set())


@pytest.mark.parametrize(
    ("given", "plain", "password"),
    [
        ("s3://id:a%2Fb@bucket/out?region=x", "s3://bucket/out", "a/b"),
        ("s3://id:a/b+c@bucket/out", "s3://bucket/out", "a/b+c"),
        ("s3://id:12/b@bucket/out", "s3://bucket/out", "12/b"),
        ("s3://bucket/day-0?.csv", "s3://bucket/day-0?.csv", None),
        ("s3://bucket/cabs@night/a", "s3://bucket/cabs@night/a", None),
        ("hdfs://node:8020/cabs@night/a", "hdfs://node:8020/cabs@night/a", None),
    ],
)
def test_keys_and_options_leave_a_uri_and_nothing_else_does(given, plain, password):
    assert uris.plain(given) == plain
    assert uris.connection(f"{plain}/file").password == password


def test_each_place_keeps_its_own_endpoint():
    uris.plain("s3://city/gps/*.csv?endpoint_override=127.0.0.1:1&scheme=http")
    uris.plain("s3://city/out?endpoint_override=127.0.0.1:2&region=north")
    assert s3_settings("s3://city/gps/monday.csv").endpoint == "http://127.0.0.1:1"
    assert s3_settings("s3://city/out/published.json")[:2] == ("https://127.0.0.1:2", "north")


def test_keys_travel_to_tasks_only_when_s3_is_in_use(monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "id")
    assert uris.driver_access().environment == {}
    uris.plain("s3://city/out")
    assert uris.driver_access().environment["AWS_ACCESS_KEY_ID"] == "id"


def test_folders_and_globs_name_files_but_no_hidden_ones(tmp_path):
    for name in ("a.csv", "b.txt", "day1/c.csv", "day1/_SUCCESS", "day2/deep/d.csv", ".e.csv"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("x")

    def names(pattern):
        return "".join(file.location.rpartition("/")[2][0] for file in list_files(f"file://{tmp_path}/{pattern}"))

    assert [names(pattern) for pattern in ("", "*.csv", "day*", "**/*.csv", "*/*.csv")] == [
        "abcd",
        "a",
        "cd",
        "acd",
        "c",
    ]

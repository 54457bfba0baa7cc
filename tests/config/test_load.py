import pytest

from roadgraph.config.load import load_config, parse_assignment
from roadgraph.errors import ConfigError


def test_paths_start_at_the_config_file_and_overrides_at_the_working_directory(tmp_path, monkeypatch):
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf/city.toml").write_text('out = "results"\n[input.gps]\npath = "../a"\ncolumns.time = "t"\n')
    monkeypatch.chdir(tmp_path)
    config = load_config("conf/city.toml", {"input.gps": "b"})
    assert config.out == str(tmp_path / "conf/results")
    assert (config.input.gps.path, config.input.gps.columns) == (str(tmp_path / "b"), {"time": "t"})


@pytest.mark.parametrize(
    ("text", "value"), [("a=3", 3), ("a=true", True), ("a=Europe/Berlin", "Europe/Berlin"), ("a=local[2]", "local[2]")]
)
def test_an_assignment_is_toml_or_else_text(text, value):
    assert parse_assignment(text) == ("a", value)


def test_spark_properties_keep_their_dots():
    config = load_config({"out": "x"}, {"spark.conf.spark.driver.memory": "2g"})
    assert config.spark.conf == {"spark.driver.memory": "2g"}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"walks.cuont": 3}, "'walks.cuont'. The nearest is 'walks.count'"),
        ({"embeding.window": 3}, "The nearest is 'embedding'"),
        ({"walks.eta": 2}, "walks.eta = 2"),
        ({"walks.q": 0.25}, "at least 1"),
        ({"walks.method": "random"}, "'multiview'"),
        ({"timezone": "Mars/Olympus"}, "time zone"),
    ],
)
def test_a_bad_setting_is_named(overrides, message):
    with pytest.raises(ConfigError, match=message):
        load_config({"out": "x"}, overrides)

import pytest

import roadgraph
from roadgraph.cli import main
from roadgraph.pipeline import runner
from tests.support import InlineCluster, grid_segments, write_network


@pytest.fixture
def embed(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "Cluster", InlineCluster)
    monkeypatch.chdir(tmp_path)

    def run(*flags):
        with pytest.raises(SystemExit) as ended:
            main(["embed", "--out", "out", *flags])
        return ended.value.code

    return run


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--network", "missing.csv"], "missing.csv"),
        (["--network", "wrong.csv"], "geometry"),
        (["--network", "empty.csv"], "empty.csv"),
        (["--network", "good.parquet", "--set", "embedding.dimensions=0"], "embedding.dimensions"),
        (["--network", "good.parquet", "--set", "walks.method=trips"], "--gps"),
        ([], "--network"),
    ],
)
def test_bad_input_gives_one_line_and_leaves_earlier_results(embed, tmp_path, capsys, flags, cause):
    (tmp_path / "wrong.csv").write_text("from_node,to_node,colour\na,b,red\n")
    (tmp_path / "empty.csv").write_text("from_node,to_node,geometry\n")
    assert embed("--network", write_network(grid_segments(4), "good.parquet")) == 0
    before = roadgraph.open("out").table("embeddings")
    capsys.readouterr()

    assert embed(*flags) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("error: ")
    assert cause in line
    assert roadgraph.open("out").table("embeddings").equals(before)

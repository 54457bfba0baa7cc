import pytest
from typer.testing import CliRunner

from roadgraph.cli import removal


@pytest.mark.parametrize(
    ("flags", "stages", "turns"),
    [
        ("--snapshots s.csv", ["removal"], None),
        ("--network n.csv --routes r.csv", ["removal"], "day"),
        ("--snapshots s.csv --study --downsize 0.5 --rate 0.1", ["removal", "removal_study", "scenarios"], None),
        ("--snapshots s.csv --set removal.roll_forward.enabled=true", ["removal", "roll_forward"], None),
    ],
)
def test_only_the_stages_that_were_asked_for_run(monkeypatch, flags, stages, turns):
    asked = []
    monkeypatch.setattr(removal, "run_job", lambda config, stages: asked.append((stages, config.removal.turns)))
    CliRunner().invoke(removal.app, [*flags.split(), "--out", "out"], catch_exceptions=False)
    assert asked == [(stages, turns)]

import numpy as np
import pytest

from roadgraph.config import load_config
from roadgraph.errors import InputError
from roadgraph.evaluation import methods
from roadgraph.evaluation.neighbours import score_speeds
from roadgraph.evaluation.scores import as_text, losses_of, score_rows
from roadgraph.evaluation.travel import _district_draws, districts_of
from roadgraph.pipeline.eta.split import split_trips
from tests.eta.city import run_job


def test_methods_and_sweeps_are_scored_on_every_task(city, tmp_path, monkeypatch):
    monkeypatch.setattr(methods, "SWEEPS", {"walks.eta": (1,), "embedding.dimensions": (31,)})
    results = run_job("evaluate", city, tmp_path, eta={"few_trips": 60, "draws": 1, "max_trips": 300})
    scores = results.to_pandas("evaluation").set_index(["task", "metric", "method"]).sort_index()
    assert len(scores) == 8 * (3 * 3 + 2)
    assert ((scores.lower <= scores.score) & (scores.score <= scores.upper)).all()
    assert not scores.xs("multiview", level="method").difference.any()
    assert scores.difference_lower["speed", "mae_kph", "random"] > 0
    assert scores.score["all_trips", "mape", "none"] < scores.score["few_trips", "mape", "none"]
    assert "\nrandom " in as_text(results.table("evaluation"))

    sweeps = results.to_pandas("evaluation_sweeps").query("task == 'speed'").set_index(["setting", "value"]).score
    assert sweeps["embedding.dimensions", 32] == scores.score["speed", "mae_kph", "multiview"] != sweeps["walks.eta", 1]
    cosines = results.to_pandas("evaluation_cosines").groupby(["method", "against"]).cosine.agg(list)
    assert cosines["deepwalk", "hops"] == sorted(cosines["deepwalk", "hops"], reverse=True)
    assert cosines["multiview", "turn_probability"][-1] > cosines["multiview", "turn_probability"][0]
    assert max(map(abs, cosines["random", "hops"])) < 0.05


def test_too_short_a_test_is_refused(city, tmp_path):
    with pytest.raises(InputError, match="earlier --test-from"):
        run_job("evaluate", city, tmp_path, eta={"test_from": "2030-01-01"})


def test_intervals_widen_for_errors_that_go_together_and_differences_are_paired():
    random, cluster = np.random.default_rng(0), np.repeat(np.arange(100), 50)
    loss = random.normal(10, 1, 100)[cluster]

    def card(loss):
        return {("task", "mae"): losses_of([(cluster, loss)], 100)}

    (row,) = score_rows(card(loss + 0.01), card(loss))
    assert row["upper"] - row["lower"] == pytest.approx(2 * 1.96 * loss.std() / 10, rel=0.1)
    assert (row["difference_lower"], row["difference_upper"]) == pytest.approx((0.01, 0.01))


def test_a_segment_is_never_its_own_neighbour(trained):
    streets, random = trained.travel_times().model.streets, np.random.default_rng(0)
    speeds, vectors = random.normal(40, 10, len(streets.network)), random.normal(size=(len(streets.network), 64))
    (losses,) = score_speeds(streets, vectors, speeds).values()
    assert losses.total.sum() / losses.cases.sum() > abs(speeds - speeds.mean()).mean()


def test_no_training_trip_enters_the_district_that_is_held_out(trained):
    streets, stage = trained.travel_times().model.streets, trained.run.stage("routes")
    split, part = split_trips(stage, load_config({"out": "unused"})), stage.parts("routes")[0]
    train, test = (
        split.timed(part, *side(part), streets.network.turns)[1].trips for side in (split.before, split.after)
    )
    district = districts_of(streets, train)
    assert np.bincount(district[train.segment]) / len(train.segment) == pytest.approx([1 / 8] * 8, abs=0.05)
    draws = list(_district_draws(streets, train, test))
    assert draws
    for draw in draws:
        assert (
            np.bincount(district[test.take(draw.test).segment]).argmax() not in district[train.take(draw.train).segment]
        )

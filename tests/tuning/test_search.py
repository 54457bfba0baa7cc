import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadgraph.config.tuning import TuningSettings
from roadgraph.tuning.search import search
from roadgraph.tuning.space import STEADY, UNTUNED, Space
from roadgraph.tuning.trial import Outcome

SPACE = Space(400)


def bowl(candidates, loss_to_beat):
    return [Outcome(float(((np.array(SPACE.point(params))[2:5] - 0.2) ** 2).sum()), 7) for params in candidates]


@given(st.lists(st.floats(0, 1), min_size=9, max_size=9))
def test_settings_survive_the_trip_through_the_unit_cube(point):
    params = SPACE.params(point)
    assert SPACE.params(SPACE.point(params)) == pytest.approx(params)


@pytest.mark.parametrize("method", ["tpe", "gp_ucb"])
def test_proposals_home_in_on_the_minimum(method):
    tuned = search(bowl, TuningSettings(method=method, trials=40), seed=0)
    chance = np.median(((np.random.default_rng(0).random((1000, 3)) - 0.2) ** 2).sum(axis=1))
    assert len(tuned.trials) == 40
    assert tuned.best.source == method
    assert np.median([trial.loss for trial in tuned.trials[20:]]) < 0.7 * chance
    assert tuned.params["n_estimators"] == 7


@pytest.mark.parametrize("method", ["tpe", "gp_ucb"])
def test_a_larger_budget_repeats_the_trials_of_a_smaller_one(method):
    short, long = (search(bowl, TuningSettings(method=method, trials=trials), seed=3) for trials in (6, 9))
    assert long.trials[:6] == short.trials


@pytest.mark.parametrize("batch", [1, 4])
def test_untuned_and_previous_settings_are_tried_first(batch):
    previous = {**STEADY, "max_depth": 3}
    tuned = search(bowl, TuningSettings(trials=4, batch=batch), seed=0, previous=previous)
    assert [trial.params for trial in tuned.trials[:3]] == [UNTUNED, previous, STEADY]


def test_no_budget_gives_the_steady_settings():
    assert search(None, TuningSettings(trials=0), seed=0).params == STEADY

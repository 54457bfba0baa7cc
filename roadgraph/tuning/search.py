"""The search: batches of trials, each proposed from all those before it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from roadgraph.config.tuning import TuningSettings
from roadgraph.tuning.proposals import propose_gp_ucb, propose_tpe
from roadgraph.tuning.space import STEADY, UNTUNED, Params, Space, with_trees

if TYPE_CHECKING:
    from roadgraph.tuning.trial import Outcome


class Trial(NamedTuple):
    source: str
    """`untuned`, `previous`, `steady`, `random`, or the method that proposed it."""
    params: Params
    loss: float
    trees: int


class Tuned(NamedTuple):
    params: Params
    """The winner's settings, with `n_estimators` cut to where its validation loss was lowest."""
    trials: Sequence[Trial]

    @property
    def best(self) -> Trial:
        return min(self.trials, key=lambda trial: trial.loss)


def search(
    run_batch: Callable[[list[Params], float], Sequence[Outcome]],
    settings: TuningSettings,
    seed: int,
    previous: Params | None = None,
    steady: Params = STEADY,
) -> Tuned:
    """Spend the budget. `run_batch(candidates, loss_to_beat)` returns an outcome for each candidate.

    The trials follow from the seed and the batch size alone, and a larger budget only adds to them.
    """
    if not settings.trials:
        return Tuned(_capped(steady, settings), [])
    space = Space(settings.max_trees)
    known: Mapping[str, Params | None] = {"untuned": UNTUNED, "previous": previous, "steady": steady}
    waiting = [(source, _capped(params, settings)) for source, params in known.items() if params]
    trials: list[Trial] = []
    while len(trials) < settings.trials:
        batch, waiting = waiting[: settings.batch], waiting[settings.batch :]
        if len(batch) < settings.batch:
            batch += _propose(trials, settings.batch - len(batch), space, settings, seed)
        batch = batch[: settings.trials - len(trials)]
        outcomes = run_batch([params for _, params in batch], min((trial.loss for trial in trials), default=math.inf))
        trials += [Trial(*candidate, *outcome) for candidate, outcome in zip(batch, outcomes, strict=True)]
    best = Tuned({}, trials).best
    return Tuned(with_trees(best.params, best.trees), trials)


def _capped(params: Params, settings: TuningSettings) -> Params:
    return with_trees(params, min(params["n_estimators"], settings.max_trees))


def _propose(
    trials: Sequence[Trial], count: int, space: Space, settings: TuningSettings, seed: int
) -> list[tuple[str, Params]]:
    random = np.random.default_rng([seed, len(trials)])
    if len(trials) < 2:
        return [("random", space.params(point)) for point in random.random((count, len(space.ranges)))]
    points = np.array([space.point(trial.params) for trial in trials])
    losses = np.array([trial.loss for trial in trials])
    if settings.method == "tpe":
        proposed = propose_tpe(points, losses, count, random)
    else:
        proposed = propose_gp_ucb(points, losses, count, random, settings.kappa)
    return [(settings.method, space.params(point)) for point in proposed]

"""Where to look next, given the losses at points of the unit cube."""

import warnings

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
GP_CANDIDATES = 2000


def propose_tpe(points: Points, losses: NDArray[np.float64], count: int, random: np.random.Generator) -> Points:
    """Ask hyperopt for `count` points. It takes those of the batch that have no loss yet as bad, so they spread."""
    import hyperopt
    from hyperopt.fmin import generate_trials_to_calculate

    labels = [f"x{axis}" for axis in range(points.shape[1])]
    domain = hyperopt.Domain(sum, [hyperopt.hp.uniform(label, 0, 1) for label in labels])
    trials = generate_trials_to_calculate([dict(zip(labels, point, strict=True)) for point in points])
    trials.refresh()
    for trial, loss in zip(trials.trials, losses, strict=True):
        trial.update(state=hyperopt.JOB_STATE_DONE, result={"status": hyperopt.STATUS_OK, "loss": loss})
    proposed = []
    for number in range(len(points), len(points) + count):
        seed = int(random.integers(2**31))
        # Among many candidates, a few trials would favour whichever lies furthest from them all.
        options = {"n_startup_jobs": 2, "n_EI_candidates": min(24, len(points)), "verbose": False}
        (trial,) = hyperopt.tpe.suggest([number], domain, trials, seed, **options)
        trials.insert_trial_doc(trial)
        trials.refresh()
        proposed.append([trial["misc"]["vals"][label][0] for label in labels])
    return np.array(proposed)


def propose_gp_ucb(
    points: Points, losses: NDArray[np.float64], count: int, random: np.random.Generator, kappa: float
) -> Points:
    """Take the candidates with the highest mean + `kappa` standard deviations under a Gaussian process.

    The process models the trials' ranks, since one diverged loss would flatten all the others. Each chosen point is
    then taken to score its mean, which removes the doubt around it and spreads the batch.
    """
    from scipy.stats import norm, rankdata
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import Matern, WhiteKernel

    scores = -norm.ppf(rankdata(losses) / (len(losses) + 1))
    shape = (GP_CANDIDATES // 2, points.shape[1])
    near_best = np.clip(points[scores.argmax()] + random.normal(0, 0.15, shape), 0, 1)
    candidates = np.vstack([random.random(shape), near_best])
    process = GaussianProcessRegressor(Matern(1.0, (0.5, 5), nu=2.5) + WhiteKernel(0.05, (1e-3, 0.5)))
    for _ in range(count):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            process.fit(points, scores)
        mean, deviation = process.predict(candidates, return_std=True)
        chosen = np.argmax(mean + kappa * deviation)
        points, scores = np.vstack([points, candidates[chosen]]), np.append(scores, mean[chosen])
        candidates = np.delete(candidates, chosen, axis=0)
        process = GaussianProcessRegressor(process.kernel_, optimizer=None)
    return points[-count:]

"""Downsizing: each period, a share of the edges above a target goes, drawn by their risks."""

import math
from typing import Any, NamedTuple

import numpy as np
import xgboost
from numpy.typing import NDArray
from scipy.special import log_expit

from roadgraph.arrays import Float64Array, Int32Array
from roadgraph.config.removal import ScenarioSettings
from roadgraph.errors import ConfigError
from roadgraph.removal.features import feature_set, paper_features
from roadgraph.removal.series import Series, Snapshot

Columns = dict[str, NDArray[Any]]


class Scenario(NamedTuple):
    target_edges: int
    rate: float


class Classifier(NamedTuple):
    trees: xgboost.Booster
    features: str
    log_odds: float
    """Undoes the under-sampling."""


def plan_scenarios(settings: ScenarioSettings, edges: int) -> list[Scenario]:
    sizes = {round(target * edges if target < 1 else target) for target in settings.targets}
    if max(sizes) >= edges:
        raise ConfigError(
            f"removal.scenarios.targets: {max(sizes):,} edges is no fewer than the {edges:,} at the start."
        )
    return [Scenario(size, rate) for size in sorted(sizes, reverse=True) for rate in sorted(set(settings.rates))]


def simulate(
    series: Series, start: int, classifier: Classifier, scenario: Scenario, periods: int, seed: int, run: int
) -> Int32Array:
    """Return the step at which each edge of `start` goes, from 1; `periods + 1` for one that outlasts the run."""
    edges = series.snapshot(start)
    gone_at = np.full(len(edges.pair), periods + 1, np.int32)
    alive = np.arange(len(edges.pair))
    for step in range(1, periods + 1):
        count = math.ceil(scenario.rate * (len(alive) - scenario.target_edges) - 1e-9)
        if count <= 0:
            break
        left = edges.take(alive)
        features = feature_set(paper_features(left, series.directed), classifier.features)
        margin = classifier.trees.inplace_predict(features, predict_type="margin") + classifier.log_odds
        # An exponential race draws without replacement, in proportion to the risks.
        finish = np.log(-np.log1p(-series.draws(left, seed, run, step))) - log_expit(margin)
        drawn = np.argpartition(finish, count - 1)[:count]
        gone_at[alive[drawn]] = step
        alive = np.delete(alive, drawn)
    return gone_at


def cut_off_at(edges: Snapshot, gone_at: Int32Array, nodes: int) -> Int32Array:
    """Return the step at which each node loses its last edge; 0 for one that starts with none."""
    last = np.zeros(nodes, np.int32)
    for end in edges.source, edges.target:
        np.maximum.at(last, end, gone_at)
    return last


def course(edges: Snapshot, gone_at: Int32Array, cut_off: Int32Array, periods: int) -> Float64Array:
    """Return [4, periods + 1]: edges, nodes cut off, weight, and weight times known kilometres, after each step."""
    weight_km = edges.weight.astype(np.float64) * np.nan_to_num(edges.distance_km)
    left = [
        np.bincount(gone_at, values, periods + 2)[:0:-1].cumsum()[::-1] for values in (None, edges.weight, weight_km)
    ]
    lost_nodes = np.bincount(cut_off[cut_off > 0], minlength=periods + 2).cumsum()[:-1]
    return np.stack((left[0], lost_nodes, left[1], left[2]))


def course_columns(courses: Float64Array, settings: ScenarioSettings) -> Columns:
    """Sum up the `course` of each run. CO2 is NaN without distances, and in tonnes without the weight's unit."""
    edges, nodes, weight, weight_km = courses.transpose(1, 0, 2)
    weight_km = weight_km if weight_km[0, 0] else np.full_like(weight_km, np.nan)
    change = weight_km / weight_km[0, 0] - 1
    grams = (settings.passengers_per_weight or np.nan) * settings.fuel_g_per_km * settings.co2_per_fuel
    return {
        "step": np.arange(edges.shape[1]),
        "co2_change": change.mean(axis=0),
        "co2_change_low": np.quantile(change, 0.05, axis=0),
        "co2_change_high": np.quantile(change, 0.95, axis=0),
        "co2_tonnes": weight_km.mean(axis=0) * grams / 1e6,
        "edges": edges[0].astype(np.int64),
        "weight_change": weight.mean(axis=0) / weight[0, 0] - 1,
        "nodes_cut_off": nodes.mean(axis=0),
    }

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadgraph.removal.features import describe
from tests.removal.support import series_of


def features_of(weights, period=-1, **options):
    """Describe an edge with these weights, 0 for absent, in a network with one other edge."""
    series = series_of([{(0, 1): weight, (2, 3): 1} if weight else {(2, 3): 1} for weight in weights], **options)
    described, values = describe(series, period % len(weights), np.array([0]), "history")
    return dict(zip((feature.name for feature in described), values[0].tolist(), strict=True))


def test_history_counts_age_absences_and_drop_outs():
    features = features_of([4, 0, 4, 4, 4, 0, 0, 8, 2])
    expected = {"age": 1, "last_absence": 2, "earlier_run": 3, "drop_outs": 2, "presence": 5 / 8}
    expected |= {"drop_out_rate": 2 / 5, "weight_to_peak": 0.25, "weight_change_1": 4}
    assert {name: features[name] for name in expected} == pytest.approx(expected)


def test_the_season_is_looked_up_by_time_not_by_row():
    features = features_of([3, 7, 5, 9], steps=[0, 1, 2, 4], season=4)
    assert (features["weight_last_season"], features["next_weight_last_season"]) == (3, 7)
    assert np.isnan(features["weight_1_before"])


def test_an_absence_across_a_missing_period_is_no_drop_out():
    assert features_of([1, 0, 1], steps=[0, 2, 3])["drop_outs"] == 0
    assert features_of([1, 0, 1])["drop_outs"] == 1


@given(st.lists(st.integers(0, 3), max_size=8), st.lists(st.integers(0, 3), min_size=1, max_size=4), st.integers(0, 4))
def test_no_feature_looks_ahead(past, future, season):
    alone = features_of([*past, 2], season=season)
    np.testing.assert_equal(features_of([*past, 2, *future], len(past), season=season), alone)

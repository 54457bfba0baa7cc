import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, f1_score

from roadgraph.errors import InputError
from roadgraph.removal import classifiers
from roadgraph.removal.paper import under_sample
from roadgraph.removal.scores import decision_scores
from tests.removal.support import bus_lines, run_removal


def test_under_sampling_keeps_the_smaller_class_and_as_many_of_the_larger():
    removed = np.arange(100) < 12
    rows = under_sample(removed, np.random.default_rng(0).random(100))
    assert (removed[rows].sum(), len(set(rows))) == (12, 24)


def test_decision_scores_equal_scikit_learns():
    removed, flagged = np.random.default_rng(0).random((2, 200)) < 0.3
    expected = {"balanced_accuracy": balanced_accuracy_score(removed, flagged), "f1": f1_score(removed, flagged)}
    assert decision_scores(removed, flagged) == pytest.approx(expected)


def test_the_study_finds_that_light_edges_go(tmp_path, monkeypatch):
    few = {name: classifiers.CLASSIFIERS[name] for name in ("XGBClassifier", "GaussianNB", "DummyClassifier")}
    monkeypatch.setattr(classifiers, "CLASSIFIERS", few)
    first = bus_lines(1, nodes=70)
    months = [first[first["weight"] > 12 * month].assign(period=month) for month in range(3)]
    rows = pd.concat(month.assign(weight=month["weight"] - 12 * n) for n, month in enumerate(months))
    results = run_removal(tmp_path, rows, ["removal_study"])

    facts = results.facts["removal_study"]
    for test in ("same_period", "later_period"):
        assert facts["balanced_accuracy"][test]["weight"] == 1
        assert facts["balanced_accuracy"][test]["indices"] < 0.7
    assert facts["null_balanced_accuracy"] == pytest.approx(0.5, abs=0.1)
    shap = results.table("study_shap").to_pandas().query("features == 'indices_and_weight' and rank == 1")
    assert shap[["feature", "direction"]].values.tolist() == [["weight", -1]] * 2
    assert results.table("study_ks_tests").to_pandas().query("feature == 'weight'")["differs"].all()
    compared = results.table("study_classifiers").to_pandas().set_index("classifier")
    assert compared.loc["DummyClassifier", "balanced_accuracy"] == 0.5
    assert len(results.table("edge_indices")) == len(rows)


def test_a_period_with_too_few_removals_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"study\.train_period"):
        run_removal(tmp_path, bus_lines(3, nodes=14), ["removal_study"])

"""The paper's cross-validated comparison of classifiers."""

import warnings
from typing import Any

import numpy as np
from sklearn import discriminant_analysis, dummy, ensemble, linear_model, naive_bayes, neighbors, svm, tree
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

from roadgraph.arrays import BoolArray, Float32Array
from roadgraph.removal.paper import OBJECTIVE, PARAMS

FOLDS = 10
MAX_PER_CLASS = 2000
METRICS = ("balanced_accuracy", "f1", "roc_auc")
CLASSIFIERS = {
    type(classifier).__name__: classifier
    for classifier in (
        XGBClassifier(**OBJECTIVE, **PARAMS, n_jobs=1),
        ensemble.AdaBoostClassifier(),
        ensemble.BaggingClassifier(),
        ensemble.ExtraTreesClassifier(),
        ensemble.GradientBoostingClassifier(),
        ensemble.HistGradientBoostingClassifier(),
        ensemble.RandomForestClassifier(),
        tree.DecisionTreeClassifier(),
        tree.ExtraTreeClassifier(),
        linear_model.LogisticRegression(),
        linear_model.Perceptron(),
        linear_model.RidgeClassifier(),
        linear_model.SGDClassifier(),
        discriminant_analysis.LinearDiscriminantAnalysis(),
        discriminant_analysis.QuadraticDiscriminantAnalysis(reg_param=0.01),
        naive_bayes.BernoulliNB(),
        naive_bayes.GaussianNB(),
        neighbors.KNeighborsClassifier(),
        neighbors.NearestCentroid(),
        svm.LinearSVC(),
        svm.NuSVC(),
        svm.SVC(),
        MLPClassifier(),
        dummy.DummyClassifier(),
    )
}


def cross_validated(features: Float32Array, removed: BoolArray, seed: int, name: str) -> dict[str, Any]:
    """Return the mean and spread of each metric. They are None where the classifier cannot fit these edges."""
    pipeline = make_pipeline(StandardScaler(), clone(CLASSIFIERS[name]))
    pipeline.set_params(**{key: seed for key in pipeline.get_params() if key.endswith("__random_state")})
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
    row: dict[str, Any] = {"classifier": name}
    with warnings.catch_warnings(action="ignore"):  # each runs with its defaults, converged or not
        try:
            scores = cross_validate(
                pipeline, features.astype(np.float64), removed, cv=folds, scoring=METRICS, error_score="raise"
            )
        except (ValueError, IndexError) as error:
            return row | {"error": str(error)}
    for metric in METRICS:
        row |= {metric: float(scores[f"test_{metric}"].mean()), f"{metric}_std": float(scores[f"test_{metric}"].std())}
    return row

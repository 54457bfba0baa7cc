"""The `removal_study` stage: the paper's tests, for every period."""

from collections.abc import Iterable, Sequence
from functools import partial

import pyarrow as pa

from roadgraph.errors import InputError
from roadgraph.pipeline.context import Context
from roadgraph.pipeline.removal import stored
from roadgraph.pipeline.store.files import StageOutput, Writer
from roadgraph.removal import classifiers, study
from roadgraph.removal.features import FEATURE_SETS, PAPER_FEATURES, feature_set, paper_features
from roadgraph.removal.paper import under_sample

EDGES_A_TASK = 25_000
TEXT, NUMBER = pa.string(), pa.float64()
SCHEMAS = {
    "study_scores": pa.schema(
        dict.fromkeys(("period", "test", "features", "labels"), TEXT)
        | dict.fromkeys((*classifiers.METRICS, "average_precision"), NUMBER)
    ),
    "study_ks_tests": pa.schema(
        {"period": TEXT, "feature": TEXT, "statistic": NUMBER, "p_value": NUMBER, "differs": pa.bool_()}
    ),
    "study_shap": pa.schema(
        dict.fromkeys(("period", "features", "feature"), TEXT)
        | {"rank": pa.int32(), "mean_abs_shap": NUMBER, "direction": pa.int8()}
    ),
    "study_classifiers": pa.schema(
        {"classifier": TEXT}
        | {metric + suffix: NUMBER for metric in classifiers.METRICS for suffix in ("", "_std")}
        | {"error": TEXT}
    ),
}


def run(context: Context) -> None:
    seed, snapshots, split = context.config.seed, stored.stored_snapshots(context), stored.backtest_split(context)
    series, named = stored.load_series(snapshots), context.config.removal.study.train_period
    labels = series.timeline.labels
    lesson = split.train[-1] if named is None else stored.find_period(context, "removal.study.train_period", named)
    period = study.load_period(series, lesson, seed) if lesson in series.timeline.labelled else None
    if period is None or len(under_sample(*period.training_edges()[1:])) < 2 * classifiers.FOLDS:
        raise InputError(
            f"The study cannot train on {labels[lesson]}: it needs 15 edges that the next period lacks, and 15 that it "
            "has. Name another period in removal.study.train_period."
        )
    task = partial(_study_periods, snapshots, lesson, study.fit_models(period, seed), seed)
    context.map(task, stored.batches(snapshots, range(len(labels)), EDGES_A_TASK), "study")

    features, removed, draw = period.training_edges()
    balanced = under_sample(removed, draw, classifiers.MAX_PER_CLASS)
    compare = partial(classifiers.cross_validated, feature_set(features[balanced], "indices"), removed[balanced], seed)
    compared = context.cluster.map(compare, classifiers.CLASSIFIERS, "classifiers")
    compared.sort(key=lambda row: -row.get("balanced_accuracy", 0))
    _write(context.out, "study_classifiers", compared, 0)
    _report(context, labels[lesson], [labels[period] for period in split.test])


def _study_periods(
    snapshots: StageOutput, lesson: int, earlier: study.Models, seed: int, out: Writer, periods: Sequence[int]
) -> None:
    series, node_ids = stored.load_series(snapshots), stored.load_node_ids(snapshots)
    scores, tests, rankings, indices = [], [], [], []
    for number in periods:
        label, edges = {"period": series.timeline.labels[number]}, series.snapshot(number)
        columns = dict(zip(PAPER_FEATURES, paper_features(edges, series.directed).T, strict=True))
        labels = {"period": pa.repeat(label["period"], len(edges.pair))}
        indices.append(pa.table(labels | stored.edge_columns(node_ids, edges) | columns))
        if series.timeline.shifted(number, 1) is None:
            continue
        period = study.load_period(series, number, seed)
        models = study.fit_models(period, seed)
        same = study.score_models(models, period.features[~period.train], period.removed[~period.train])
        scores += [label | {"test": "same_period"} | row for row in same]
        if number > lesson:
            later = study.score_models(earlier, period.features, period.removed)
            scores += [label | {"test": "later_period"} | row for row in later]
        tests += [label | row for row in study.distribution_tests(period)]
        rankings += [label | row for row in study.shap_rankings(models, period)]
    out.table("edge_indices", pa.concat_tables(indices), periods[0])
    for name, rows in (("study_scores", scores), ("study_ks_tests", tests), ("study_shap", rankings)):
        _write(out, name, rows, periods[0])


def _write(out: Writer, name: str, rows: Iterable[study.Row], part: int) -> None:
    out.table(name, pa.Table.from_pylist(list(rows), SCHEMAS[name]), part)


def _report(context: Context, lesson: str, test_periods: Sequence[str]) -> None:
    """Average over the backtest's periods, or over all where there is no backtest."""
    scores = context.written().table("study_scores").to_pandas().dropna()
    if scores["period"].isin(test_periods).any():
        scores = scores[scores["period"].isin(test_periods)]
    means = scores[scores["labels"] == "true"].groupby(["test", "features"])["balanced_accuracy"].mean()
    accuracy = {test: {name: means[test, name] for name in FEATURE_SETS} for test in means.index.unique("test")}
    lines = [
        ("within a period: " if test == "same_period" else f"trained on {lesson}: ")
        + ", ".join(f"{name} {score:.2f}" for name, score in by_set.items())
        for test, by_set in accuracy.items()
    ]
    shuffled = scores[scores["labels"] == "shuffled"]
    own = shuffled[shuffled["test"] == "same_period"]  # the later-period tests all rest on one shuffle
    null = (own if len(own) else shuffled)["balanced_accuracy"].mean()
    summary = f"balanced accuracy {'; '.join(lines)}; shuffled labels {null:.2f}"
    context.facts.update(balanced_accuracy=accuracy, null_balanced_accuracy=null, summary=summary)

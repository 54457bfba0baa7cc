"""Our search beside a plain hyperopt loop, on Berlin's forecast rows: python -m benchmarks.tuning [SEED ...]

Both search the same nine ranges for the lowest RMSE on the same validation rows. Each is timed as a whole
process, ours with the start of Spark, until it first has the loss that the plain loop ends with.
"""

import json
import shutil
import sys
import time

import numpy as np

from benchmarks.harness import HERE, WORK, measure

ROWS, TRIALS, MAX_TREES = 30_000, 50, 400
PROBLEM = WORK / "tuning-rows.npz"


def prepare():
    from roadgraph.config import load_config
    from roadgraph.forecast.calendar import build_calendar
    from roadgraph.forecast.design import Block, Designer, feature_matrix
    from roadgraph.forecast.panel import build_panel
    from roadgraph.forecast.periods import plan_periods
    from roadgraph.keys import text_keys
    from roadgraph.readers.counts import read_counts

    config = load_config(HERE.parent / "conf/berlin.toml")
    counts = read_counts(config.input.counts, config.timezone).table
    panel = build_panel(counts, config.forecast.measures, config.timezone, "Berlin")
    calendar, series = build_calendar(panel.grid, panel.first_step + np.arange(panel.steps + 24)), len(panel.stations)
    periods = plan_periods(calendar, panel.steps, series, config.forecast, config.timezone)
    block = Block(np.arange(series), text_keys(panel.stations), ~np.eye(series, dtype=bool), {}, panel.values)
    columns, cases = Designer(block, calendar, periods, "full").learning(0.2)
    rows = np.column_stack([np.clip((cases.actual - cases.base) / cases.scale, -2, 2), feature_matrix(columns)])
    rows, step = (part[np.random.default_rng(0).permutation(len(rows))] for part in (rows, cases.target))
    train, valid = rows[step < periods.validation], rows[(step >= periods.validation) & (step < periods.cut)]
    np.savez(PROBLEM, train=train[:ROWS], valid=valid[: ROWS // 2])


def load():
    with np.load(PROBLEM) as rows:
        return [(np.ascontiguousarray(rows[part][:, 1:]), rows[part][:, 0].copy()) for part in ("train", "valid")]


def plain(seed):
    import hyperopt
    import xgboost

    from roadgraph.tuning.space import Space

    (train, valid), space = load(), Space(MAX_TREES)

    def loss(point):
        model = xgboost.XGBRegressor(**space.params(point), random_state=seed).fit(*train)
        return float(np.sqrt(np.mean((model.predict(valid[0]) - valid[1]) ** 2)))

    trials, cube = hyperopt.Trials(), [hyperopt.hp.uniform(name, 0, 1) for name in space.ranges]
    hyperopt.fmin(
        loss, cube, hyperopt.tpe.suggest, TRIALS, trials=trials, rstate=np.random.default_rng(seed), verbose=False
    )
    print(min(trials.losses()))


def ours(seed):
    from roadgraph.config import load_config
    from roadgraph.pipeline.cluster import Cluster

    class TimedCluster(Cluster):
        def map(self, function, items, label=""):
            outcomes = super().map(function, items, label)
            print(json.dumps([time.time(), min(outcome.loss for outcome in outcomes)]))
            return outcomes

    out = WORK / "tuning"
    shutil.rmtree(out, ignore_errors=True)
    config = load_config({"out": str(out), "seed": seed, "tuning": {"trials": TRIALS, "max_trees": MAX_TREES}})
    cluster = TimedCluster(config.spark)
    cluster.start()

    from roadgraph.pipeline.context import Context
    from roadgraph.pipeline.store.files import Writer
    from roadgraph.pipeline.tuning import tune
    from roadgraph.tuning.training import Samples

    context, objective = Context(config, cluster, {}, Writer(str(out), "search")), {"eval_metric": "rmse"}
    tune(context, "benchmark", *(Samples(*part) for part in load()), objective, cut=0)


def compare(seed):
    theirs = measure(sys.executable, "-m", "benchmarks.tuning", "plain", str(seed))
    started, goal = time.time(), float(theirs.output)
    search = measure(sys.executable, "-m", "benchmarks.tuning", "ours", str(seed))
    batches = [json.loads(line) for line in search.output.splitlines()]
    reached = next((f"after {at - started:.1f} s" for at, loss in batches if loss <= goal), "never")
    print(
        f"seed {seed}: plain loop {goal:.5f} in {theirs.seconds:.1f} s; ours has that loss {reached}, and ends with "
        f"{min(loss for _, loss in batches):.5f} in {search.seconds:.1f} s",
        flush=True,
    )


if __name__ == "__main__":
    if not PROBLEM.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        prepare()
    if sys.argv[1:2] in (["plain"], ["ours"]):
        {"plain": plain, "ours": ours}[sys.argv[1]](int(sys.argv[2]))
    else:
        for seed in sys.argv[1:] or (0, 1):
            compare(int(seed))

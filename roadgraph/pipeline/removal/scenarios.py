"""The `scenarios` stage: seeded simulations of a shrinking network, spread over Spark."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from roadgraph.pipeline.context import Context
from roadgraph.pipeline.removal.stored import edge_columns, find_period, load_node_ids, load_series, stored_snapshots
from roadgraph.pipeline.store.files import StageOutput, Writer
from roadgraph.removal.paper import fit_period, lesson_before, log_odds
from roadgraph.removal.scenarios import (
    Classifier,
    Scenario,
    course,
    course_columns,
    cut_off_at,
    plan_scenarios,
    simulate,
)

EDGES_A_TASK = 15_000


def run(context: Context) -> None:
    settings, seed, snapshots = context.config.removal.scenarios, context.config.seed, stored_snapshots(context)
    series, node_ids = load_series(snapshots), load_node_ids(snapshots)
    start = len(series.timeline.labels) - 1
    if settings.start is not None:
        start = find_period(context, "removal.scenarios.start", settings.start)
    edges, lesson = series.snapshot(start), lesson_before(series, start)
    scenarios = plan_scenarios(settings, len(edges.pair))
    trees = fit_period(series, lesson, settings.features, seed)
    classifier = Classifier(trees, settings.features, log_odds(series.removed(lesson)))
    runs, together = range(settings.simulations), max(EDGES_A_TASK // len(edges.pair), 1)
    tasks = [(scenario, runs[first : first + together]) for scenario in scenarios for first in runs[::together]]
    context.map(partial(_simulate, snapshots, start, classifier, settings.periods, seed), tasks, "simulations")
    written = context.written()
    context.discard("runs/")

    outcomes, lines = [], []
    for part, scenario in enumerate(scenarios):
        lasted, survived = np.zeros((2, len(edges.pair)))
        served, cut = np.zeros((2, series.nodes))
        courses = []
        for number in runs:
            gone_at = written.arrays(_name(scenario, number))["gone_at"]
            cut_off = cut_off_at(edges, gone_at, series.nodes)
            lasted += gone_at - 1
            survived += gone_at > settings.periods
            served += cut_off - 1
            cut += cut_off <= settings.periods
            courses.append(course(edges, gone_at, cut_off, settings.periods))
        present = np.flatnonzero(cut_off)
        by_edge = {"survival_periods": lasted / len(runs), "survival_share": survived / len(runs)}
        by_node = {"cut_off_share": cut[present] / len(runs), "survival_periods": served[present] / len(runs)}
        by_step = _table(scenario, course_columns(np.stack(courses), settings))
        context.out.table("scenario_edges", _table(scenario, edge_columns(node_ids, edges) | by_edge), part)
        context.out.table("scenario_nodes", _table(scenario, {"node": node_ids.take(present)} | by_node), part)
        context.out.table("scenario_course", by_step, part)
        outcomes += by_step.slice(settings.periods).to_pylist()
        lines.append(_describe(outcomes[-1]))
    if unknown := int(np.isnan(edges.distance_km).sum()):
        lines.append(f"CO2 leaves out {unknown:,} edges with no distance_km and no coordinates in input.nodes")
    summary = f"{settings.periods:,} periods after {series.timeline.labels[start]}, " + "; ".join(lines)
    context.facts.update(outcomes=outcomes, summary=summary)


def _simulate(
    snapshots: StageOutput,
    start: int,
    classifier: Classifier,
    periods: int,
    seed: int,
    out: Writer,
    task: tuple[Scenario, Sequence[int]],
) -> None:
    series, (scenario, runs) = load_series(snapshots), task
    for number in runs:
        gone_at = simulate(series, start, classifier, scenario, periods, seed, number)
        out.arrays(_name(scenario, number), {"gone_at": gone_at})


def _name(scenario: Scenario, number: int) -> str:
    return f"runs/{scenario.target_edges}-{scenario.rate}-{number}"


def _table(scenario: Scenario, columns: Mapping[str, Any]) -> pa.Table:
    rows = len(next(iter(columns.values())))
    named = {name: np.full(rows, value) for name, value in scenario._asdict().items()} | dict(columns)
    return pa.table({name: pa.array(column, from_pandas=True) for name, column in named.items()})  # NaN to null


def _describe(end: Mapping[str, Any]) -> str:
    measure, change = ("weight", end["weight_change"]) if end["co2_change"] is None else ("CO2", end["co2_change"])
    return (
        f"towards {end['target_edges']:,} edges at rate {end['rate']:g}: "
        f"{measure} {change:+.0%}, {end['edges']:,} edges left, {end['nodes_cut_off']:,.0f} nodes cut off"
    )

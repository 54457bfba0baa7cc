"""The links at risk, how well that risk was foreseen, and the downsizing scenarios."""

from roadgraph.pipeline.report.reading import Stages, first_rows
from roadgraph.pipeline.store.files import StageOutput
from roadgraph.report.content import Chart, Section, Series, Table
from roadgraph.report.formats import counted, measure, number, share

LINKS, PERIODS, SCENARIOS, STEPS = 10, 36, 12, 200


def removal_section(stages: Stages) -> Section:
    output = stages["removal"]
    facts, edges = output.facts, output.rows("removal_risk")
    lead = f"About {facts['expected_removals']:,.0f} of the {counted(edges, 'link')} of {facts['period']} "
    rows = [
        [
            f"{row['source']} \N{EN DASH} {row['target']}",
            share(row["risk"], 0),
            measure(row["weight"]),
            row["reasons"] or "",
        ]
        for row in first_rows(output, "removal_risk", LINKS)
    ]
    blocks: list[Table | Chart] = [Table("Links most at risk", ["Link", "Risk", "Weight", "Why"], rows)]
    if facts["average_precision"] is not None:
        blocks.append(_backtest_chart(output))
    return Section("Removal risk", lead + "are expected to be gone in the next period.", blocks=blocks)


def _backtest_chart(output: StageOutput) -> Chart:
    rows = first_rows(output, "removal_backtest", 10_000)[2:][-2 * PERIODS :]
    series = [
        Series(name, "bars", [row["period"] for row in own], [row["average_precision"] for row in own])
        for name, own in (("Model", rows[::2]), ("Lightest links first", rows[1::2]))
    ]
    ours, simple = (number(output.facts[name], 2) for name in ("average_precision", "baseline_average_precision"))
    note = f"Higher is better. Over all test periods the model scores {ours}, and taking the lightest first {simple}."
    return Chart("How well removals were foreseen", {"": series}, "category", y_title="Average precision", note=note)


def scenarios_section(stages: Stages) -> Section:
    output = stages["scenarios"]
    outcomes, views, rows = output.facts["outcomes"], {}, []
    has_co2 = outcomes[0]["co2_change"] is not None
    what, column = ("CO₂", "co2_change") if has_co2 else ("Weight", "weight_change")
    for part, end in enumerate(outcomes[:SCENARIOS]):
        name = f"Towards {end['target_edges']:,} links, rate {end['rate']:g}"
        course = first_rows(output, "scenario_course", end["step"] + 1, part=part)[:: 1 + end["step"] // STEPS]
        steps, mean, low, high = (
            [row[key] for row in course] for key in ("step", column, "co2_change_low", "co2_change_high")
        )
        views[name] = [Series(what, "line", steps, mean), *[Series("90% of runs", "band", steps, low, high)] * has_co2]
        rows.append([name, number(end["edges"]), number(end["nodes_cut_off"]), share(end[column], 0)])
    return Section(
        "Scenarios",
        f"What is left of a shrinking network after {counted(outcomes[0]['step'], 'period')}, in simulation.",
        blocks=[
            Chart(f"{what} against the start", views, "number", "Periods", y_is_share=True),
            Table("At the end", ["Scenario", "Links left", "Nodes cut off", what], rows),
        ],
    )

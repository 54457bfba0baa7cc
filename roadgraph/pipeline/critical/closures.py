"""The `closures` stage: what each scenario costs in efficiency and, where there are trips, in delay."""

from typing import Any

import numpy as np
import pyarrow as pa

from roadgraph.critical.losses import Loss
from roadgraph.critical.slots import choose_slots, find_slot
from roadgraph.pipeline.context import Context
from roadgraph.pipeline.critical.demand import Slot, loss_columns, measure_losses, slot_flows
from roadgraph.pipeline.critical.rerouting import TRIP_TOTALS, reroute_trips
from roadgraph.readers.closures import ID_COLUMNS, Scenario, find_scenarios, read_closures

MORE_SOURCES = 4  # here the loss is the answer itself, not a note beside a ranking


def run(context: Context) -> None:
    source = context.config.input.closures
    assert source
    rows, rejects = read_closures(source, context.config.timezone)
    context.out.table("rejects", rejects)
    segments = context.upstream["network"].table("segments", ID_COLUMNS)
    flows = slot_flows(context)
    scenarios = _with_slot_names(find_scenarios(rows, segments), flows)
    peak = max(choose_slots(flows), key=flows.__getitem__)
    slots = [scenario.slot or peak for scenario in scenarios]
    settings = context.config.critical
    sources = settings.sources or MORE_SOURCES * settings.sources_for(len(segments))

    losses: dict[int, Loss] = {}
    for name in dict.fromkeys(slots):
        numbers = [number for number, slot in enumerate(slots) if slot == name]
        closed = [scenarios[number].segments for number in numbers]
        _, found = measure_losses(context, Slot.of(context, name), closed, sources)
        losses.update(zip(numbers, found, strict=True))
    columns: dict[str, Any] = {
        "scenario": [scenario.name for scenario in scenarios],
        "slot": slots,
        "all_day": [scenario.slot is None for scenario in scenarios],
        "segments_closed": [len(scenario.segments) for scenario in scenarios],
        **loss_columns([losses[number] for number in range(len(scenarios))], "efficiency_loss"),
    }
    if "routes" in context.upstream:
        columns |= reroute_trips(context, scenarios, slots, segments["segment_id"])
    else:
        columns |= {name: pa.nulls(len(scenarios), kind) for name, kind in TRIP_TOTALS.items()}
    context.out.table("closures", pa.table(columns))
    worst = int(np.argmax(columns["efficiency_loss"]))
    context.facts.update(
        scenarios=len(scenarios),
        summary=f"{len(scenarios):,} scenario(s); the costliest, '{scenarios[worst].name}', "
        f"takes {columns['efficiency_loss'][worst]:.2%} of the efficiency",
    )


def _with_slot_names(scenarios: list[Scenario], flows: dict[str, float]) -> list[Scenario]:
    """Name each slot as the state does. Rows that spell one slot in two ways still make one scenario."""
    merged: dict[tuple[str, str | None], Any] = {}
    for name, text, segments in scenarios:
        key = (name, text and find_slot(flows, text))
        merged[key] = np.union1d(merged.get(key, segments), segments)
    return [Scenario(*key, segments) for key, segments in merged.items()]

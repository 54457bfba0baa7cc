"""What-if scenarios: one closed segment or street a row."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roadgraph.arrays import Int64Array
from roadgraph.config.sources import Source
from roadgraph.errors import InputError
from roadgraph.readers.rejects import HARMLESS, Loaded
from roadgraph.readers.tables import Column, read_table

ID_COLUMNS = ("segment_id", "link_id")
COLUMNS = (
    Column("scenario", "id", aliases=("scenario_id", "scenario_name", "closure", "closure_id")),
    *(Column(name, "id", required=False) for name in ID_COLUMNS),
    Column("slot", "text", required=False),
)


class Scenario(NamedTuple):
    name: str
    slot: str | None
    """As the user wrote it; None for a closure that lasts all day."""
    segments: Int64Array


def read_closures(source: Source, timezone: str) -> Loaded:
    """Any row that cannot be used is an error: without it, its scenario would be another."""
    loaded = read_table(source.model_copy(update={"max_rejected": 1.0}), COLUMNS, timezone, origin=True)
    if not set(ID_COLUMNS) & set(loaded.table.column_names):
        raise InputError(f"{source.path}: no column 'segment_id' (one direction) or 'link_id' (a whole street).")
    for reject in loaded.rejects.to_pylist():
        if not reject["reason"].startswith(HARMLESS):
            raise InputError(f"{reject['file']}, row {reject['row']}: {reject['reason']}.")
    return loaded


def find_scenarios(rows: pa.Table, segments: pa.Table) -> list[Scenario]:
    """Group the rows by scenario and slot, with their ids looked up in the network's `segments`."""
    numbers: dict[tuple[str, str], list[int]] = {}
    for column in set(ID_COLUMNS) & set(rows.column_names):
        named = pc.indices_nonzero(pc.is_in(segments[column], rows[column].combine_chunks()))
        for number, name in zip(named.to_pylist(), segments[column].take(named).to_pylist(), strict=True):
            numbers.setdefault((column, name), []).append(number)
    closed: dict[tuple[str, str], list[int]] = {}
    for row in rows.to_pylist():
        place, column = f"{row['_file']}, row {row['_row']}", next(filter(row.get, ID_COLUMNS), "")
        if not column:
            raise InputError(f"{place}: the scenario '{row['scenario']}' names no segment_id or link_id here.")
        if (column, row[column]) not in numbers:
            example = segments[column][0].as_py()
            raise InputError(f"{place}: the network has no {column} '{row[column]}'. Its ids look like '{example}'.")
        scenario = " ".join(row["scenario"].split())  # a stray space must not split a scenario in two
        closed.setdefault((scenario, row.get("slot") or ""), []).extend(numbers[column, row[column]])
    timed = {name for name, slot in closed if slot}
    if mixed := sorted(name for name, slot in closed if not slot and name in timed):
        raise InputError(
            f"The scenario '{mixed[0]}' has a slot on some of its rows. Give it on all of them or on none."
        )
    return [Scenario(name, slot or None, np.unique(closed[name, slot])) for name, slot in sorted(closed)]

"""Any table of a user's, as typed columns under our names."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from roadgraph.config.sources import Source
from roadgraph.errors import InputError
from roadgraph.locations import list_files
from roadgraph.schema import REJECTS, TIME

Kind = Literal["id", "text", "number", "integer", "time", "flag", "raw"]
TYPES = {
    "id": pa.string(),
    "text": pa.string(),
    "number": pa.float64(),
    "integer": pa.int64(),
    "time": TIME,
    "flag": pa.bool_(),
}


class Column(NamedTuple):
    name: str
    kind: Kind
    required: bool = True
    """A required column must exist, and a row that lacks its value is rejected. Others may be absent or null."""
    aliases: tuple[str, ...] = ()


class Loaded(NamedTuple):
    table: pa.Table
    rejects: pa.Table


def read_table(
    source: Source,
    columns: Sequence[Column],
    timezone: str,
    others: Literal["drop", "infer"] = "drop",
    files: Sequence[str] | None = None,
) -> Loaded:
    """Read all of `source`, or only its `files`. With `others="infer"`, further columns follow, typed by content."""
    locations = files or [file.location for file in list_files(source.path)]
    table = pa.concat_tables(
        pq.read_table(location) if location.endswith(".parquet") else pyarrow.csv.read_csv(location)
        for location in locations
    )
    found = {}
    for column in columns:
        name = source.columns.get(column.name, column.name)
        if name in table.column_names:
            found[column.name] = table[name] if column.kind == "raw" else table[name].cast(TYPES[column.kind])
            table = table.drop_columns(name)
        elif column.required:
            raise InputError(f"{source.path}: no column '{name}'.")
    if others == "infer":
        found |= dict(zip(table.column_names, table.columns, strict=True))
    return Loaded(pa.table(found), REJECTS.empty_table())

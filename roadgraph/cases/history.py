"""From the rows of an incident log to distinct cases in time order."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roadgraph.arrays import BoolArray, UInt64Array
from roadgraph.cases.attributes import time_column
from roadgraph.config.cases import CasesSettings
from roadgraph.errors import InputError
from roadgraph.keys import text_keys
from roadgraph.network.columns import text_array, to_mask


def lacks_response(table: pa.Table, settings: CasesSettings) -> BoolArray:
    given = [to_mask(table[name].is_valid()) for name in settings.response if name in table.column_names]
    return ~np.logical_or.reduce([np.zeros(len(table), bool), *given])


def with_ids(table: pa.Table) -> pa.Table:
    """Name the cases that have no id after their content, so that feedback still finds them when rows move."""
    ids = table["case_id"] if "case_id" in table.column_names else pa.nulls(len(table), pa.string())
    rest = table.select([name for name in table.column_names if name != "case_id"])
    if ids.null_count:
        ids = pc.coalesce(ids, text_array([f"{key:016x}" for key in _row_keys(rest).tolist()]))
    return rest.add_column(0, "case_id", ids)


def drop_copies(table: pa.Table) -> pa.Table:
    """Keep one of each set of identical rows, and refuse rows that share an id and nothing else."""
    if len(pc.unique(table["case_id"])) == len(table):
        return table
    table = _first_of_each(table, _row_keys(table))
    for entry in pc.value_counts(table["case_id"]).to_pylist():
        if entry["counts"] > 1:
            raise InputError(f"The case_id '{entry['values']}' names different cases. Give each case its own id.")
    return table


def in_time_order(table: pa.Table, settings: CasesSettings) -> pa.Table:
    """Sort by time, undated cases first, and then by id, with 9 before 10. Merge repeats if the settings ask."""
    time = time_column(table, settings)
    keys = {"dated": table[time].is_valid(), "time": table[time]} if time and len(table) else {}
    keys |= {"size": pc.binary_length(table["case_id"]), "id": table["case_id"]}
    table = table.take(pc.sort_indices(pa.table(keys), [(key, "ascending") for key in keys]))
    if not settings.merge_repeats:
        return table
    timeless = [field.name for field in table.schema if not pa.types.is_timestamp(field.type)]
    return _first_of_each(table, _row_keys(table.select(timeless).drop_columns("case_id")))


def _row_keys(table: pa.Table) -> UInt64Array:
    """A key that the order of the columns does not change, nor a column in which the row is empty."""
    keys = np.zeros(len(table), np.uint64)
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.null_count < len(table):
            named = pc.utf8_replace_slice(column.cast(pa.string()), 0, 0, f"{name}=")
            keys[to_mask(named.is_valid())] += text_keys(named.drop_null())
    return keys


def _first_of_each(table: pa.Table, keys: UInt64Array) -> pa.Table:
    return table.take(np.sort(np.unique(keys, return_index=True)[1]))

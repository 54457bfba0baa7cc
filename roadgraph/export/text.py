"""CSV that a spreadsheet opens without running any cell."""

import json
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from roadgraph.network.columns import text_array, to_arrow
from roadgraph.readers.values.cells import Cells, matches

FORMULA = r"^[\s\x{a0}\x{feff}]*[=+\-@\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}]|^[\t\r]"
NUMBER = r"^-\d+(\.\d+)?$"  # a negative id is no formula, and stays as it was written
BATCH_ROWS = 1 << 17


def write_csv(table: pa.Table, stream: IO[bytes] | pa.NativeFile) -> None:
    """Write UTF-8 CSV. A text cell or a header that would run as a formula gets an apostrophe in front."""
    for start in range(0, max(1, len(table)), BATCH_ROWS):
        flat = flatten(table.slice(start, BATCH_ROWS))
        columns = [_as_wkt(cells) if _is_geometry(name, cells) else _defused(cells) for name, cells in _items(flat)]
        names = _defused(text_array(flat.column_names)).to_pylist()
        pyarrow.csv.write_csv(pa.table(columns, names), stream, pyarrow.csv.WriteOptions(include_header=start == 0))


def flatten(table: pa.Table) -> pa.Table:
    """Leave only plain columns: a vector becomes one column for each dimension, and any other list JSON text."""
    columns: dict[str, Cells] = {}
    for name, cells in _items(table):
        if pa.types.is_dictionary(cells.type):
            cells = cells.cast(cells.type.value_type)
        if name == "vector" and pa.types.is_nested(cells.type):
            dimensions = np.arange(len(cells[0]) if len(cells) else 0)
            columns |= {f"{name}_{at}": pc.list_element(cells, to_arrow(dimensions)[at]) for at in dimensions}
        elif pa.types.is_nested(cells.type):
            texts = [
                cell if cell is None else json.dumps(cell, ensure_ascii=False, default=str)
                for cell in cells.to_pylist()
            ]
            columns[name] = text_array(texts)
        else:
            columns[name] = cells
    return pa.table(columns)


def _items(table: pa.Table) -> list[tuple[str, Cells]]:
    return list(zip(table.column_names, table.columns, strict=True))


def _is_geometry(name: str, cells: Cells) -> bool:
    return name == "geometry" and cells.type in (pa.binary(), pa.large_binary())


def _as_wkt(cells: Cells) -> Cells:
    import shapely

    return text_array(
        shapely.to_wkt(shapely.from_wkb(np.array(cells.to_pylist(), object)), rounding_precision=-1).tolist()
    )


def _defused(cells: Cells) -> Cells:
    if cells.type in (pa.binary(), pa.large_binary()):
        return text_array([f"0x{cell.hex()}" if cell else None for cell in cells.to_pylist()])
    if cells.type not in (pa.string(), pa.large_string()):
        return cells
    risky = matches(cells, FORMULA)
    if not risky.any():
        return cells
    return pc.if_else(to_arrow(risky & ~matches(cells, NUMBER)), pc.utf8_replace_slice(cells, 0, 0, "'"), cells)

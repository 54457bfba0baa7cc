"""A chunk of delimited text to cells, with every row's number kept."""

import csv
import io
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from roadgraph.errors import InputError
from roadgraph.network.columns import text_array, to_arrow
from roadgraph.readers.formats.sheets import Header, Sheet
from roadgraph.readers.limits import MAX_ROW_BYTES
from roadgraph.readers.values.cells import matches

csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_BYTES))


def split_rows(content: bytes, separator: str) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    if separator == " ":
        return csv.reader(map(str.strip, lines), delimiter=" ", skipinitialspace=True)
    return csv.reader(lines, delimiter=separator)


def parse_chunk(location: str, chunk: bytes, header: Header, separator: str, first_row: int) -> tuple[Sheet, int]:
    """Return the chunk's data rows as text, and the number of the row that follows it."""
    uneven: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[first_row + row.number - 1] = row.text
        return "skip"

    as_text = dict.fromkeys(header.names, pa.string())
    cells = pyarrow.csv.read_csv(
        pa.BufferReader(chunk),
        pyarrow.csv.ReadOptions(column_names=header.names, use_threads=False, block_size=len(chunk) + 1),
        pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, invalid_row_handler=set_aside),
        pyarrow.csv.ConvertOptions(column_types=as_text, null_values=[""], strings_can_be_null=True, check_utf8=False),
    )
    next_row = first_row + len(cells) + len(uneven)
    rows = np.delete(np.arange(first_row, next_row), [row - first_row for row in uneven])
    if b'"' in chunk and chunk.count(b'"') % 2:
        _require_closed_quotes(location, cells, rows, uneven)
    uneven = {row: text for row, text in uneven.items() if row > header.rows_above_data}
    unfinished = None if chunk[-1] in b"\r\n" else next_row - 1
    fitted, skipped = _fit(uneven, separator, len(header.names), unfinished)
    if fitted:
        columns = [text_array([cell or None for cell in column]) for column in zip(*fitted.values(), strict=True)]
        rows = np.append(rows, list(fitted))
        cells = pa.concat_tables([cells, pa.table(columns, schema=cells.schema)]).take(to_arrow(np.argsort(rows)))
        rows.sort()
    start = np.searchsorted(rows, header.rows_above_data + 1)
    cells = _unguarded(cells.slice(start), chunk, separator)
    return Sheet(location, header.names, cells, rows[start:], separator, header.units, skipped), next_row


def _fit(
    uneven: dict[int, str], separator: str, width: int, unfinished: int | None
) -> tuple[dict[int, list[str]], list[tuple[int, str]]]:
    """Return the rows that only lack or add empty cells at their end, brought to `width`, and the others' faults."""
    fitted, skipped = {}, []
    for row, text in uneven.items():
        cells = next(split_rows(text.encode(), separator), []) if text.strip() else []
        if "".join(cells[width:]).strip():
            skipped.append((row, "more cells than the header has names"))
        elif row == unfinished and len(uneven) == 1 and 1 < len(cells) < width:
            skipped.append((row, "the file ends in the middle of this row"))
        else:
            fitted[row] = (cells + [""] * width)[:width]
    return fitted, skipped


def _unguarded(cells: pa.Table, chunk: bytes, separator: str) -> pa.Table:
    """Take off what keeps a spreadsheet from changing a cell: a tab beside a long id, an apostrophe before a `=`."""
    columns = cells.columns
    if separator != "\t" and b"\t" in chunk:
        columns = [pc.ascii_trim(column, "\t") for column in columns]
    if b"'" in chunk and b"\"'" in chunk:
        columns = [pc.replace_substring_regex(column, r"^'(\s*[=+\-@])", r"\1") for column in columns]
    return pa.table(columns, schema=cells.schema)


def _require_closed_quotes(location: str, cells: pa.Table, rows: np.ndarray, uneven: dict[int, str]) -> None:
    """A quotation mark that is never closed would turn all later rows into one cell."""
    long_rows = [row for row, text in uneven.items() if "\n" in text or "\r" in text]
    long_rows += [row for column in cells.columns for row in rows[matches(column, "[\r\n]")]]
    if long_rows:
        raise InputError(f"{location}, row {min(long_rows)}: a quotation mark is never closed.")

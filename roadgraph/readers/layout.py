"""From a file's columns and rows to ours: filters, names, joined columns, and wide tables made long."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roadgraph.config.sources import FILE_NAME, Condition, Wide
from roadgraph.errors import InputError
from roadgraph.network.columns import to_arrow, to_mask, to_numpy
from roadgraph.readers.columns import ORDINARY_NAMES, Request, describe_names, find, plain, split_time
from roadgraph.readers.formats.packing import stem_of
from roadgraph.readers.formats.sheets import Sheet
from roadgraph.readers.notes import note
from roadgraph.readers.rejects import list_rows
from roadgraph.readers.values.cells import (
    Cells,
    as_text,
    each,
    first_texts,
    is_blank,
    is_text,
    repeated,
    strings,
    tidy_text,
)
from roadgraph.readers.values.numbers import Marks, parse_numbers, proven_mark, readings
from roadgraph.readers.values.units import split_unit

STEP = "_step"


@dataclass(frozen=True)
class Arranged:
    """Untyped cells under our names, with the origin columns."""

    cells: pa.Table
    units: dict[str, str]
    marks: Marks
    rejects: pa.Table
    wide: Wide | None = None


def arrange(sheet: Sheet, request: Request, rows_before: int = 0) -> Arranged:
    """`rows_before` counts the input's earlier rows, for a table whose times follow from its row order."""
    source = request.source
    marks = _marks(sheet, source.decimal)
    if source.start is not None:
        order = np.searchsorted(np.union1d(sheet.rows, [row for row, _ in sheet.skipped]), sheet.rows)
        sheet = replace(sheet, cells=sheet.cells.append_column(STEP, to_arrow(order + rows_before)))
    for name, condition in source.where.items():
        name = request.require(sheet.location, name, sheet.names)
        sheet = sheet.keep(_satisfies(sheet.cells[name], condition, marks))
        note(f"only rows whose '{name}' meets `where` are read")
    sheet = _with_positions(sheet, request)
    wide = source.wide or _default_wide(sheet, request)
    if wide:
        sheet = _melt(sheet, request, wide)
    found = _match(sheet, request)
    _require_columns(sheet, request, found)
    if request.keeps_others:
        taken = {name for theirs in found.values() for name in theirs}
        taken |= {find(name, sheet.names) for name in source.ignore} | {STEP, "_file", "_row"}
        unnamed = re.compile(r"#\d+|Unnamed: \d+|__index_level_\d+__")
        found |= {
            name: [name] for name in sheet.names if not (name in taken or name in found or unnamed.fullmatch(name))
        }
    cells = {ours: _join(sheet, theirs) for ours, theirs in found.items()}
    cells |= {"_file": repeated(sheet.location, len(sheet.rows)), "_row": to_arrow(sheet.rows)}
    stated = {ours: sheet.units.get(theirs[0]) or split_unit(theirs[-1])[1] for ours, theirs in found.items()}
    units = {ours: unit for ours, unit in stated.items() if unit} | source.units
    return Arranged(pa.table(cells), units, marks, list_rows(sheet.location, sheet.skipped), wide)


def _marks(sheet: Sheet, stated: str | None) -> Marks:
    def nearby() -> str | None:
        columns = [cells for cells in sheet.cells.columns[:50] if is_text(cells)]
        return proven_mark([text for cells in columns for text in first_texts(cells, 50) if "." in text or "," in text])

    return Marks(stated, nearby, sheet.separator in (None, ",", " "))


def _satisfies(cells: Cells, condition: Condition, marks: Marks) -> np.ndarray:
    def key(text: str) -> str:
        return re.sub(r"(?<=\d)\.0+$", "", (tidy_text(text) or "").casefold())

    among, excluded = set(map(key, condition.among or ())), set(map(key, condition.excluding))

    def is_kept(text: str) -> bool:
        return key(text) not in excluded and (condition.among is None or key(text) in among)

    kept = each(as_text(cells), is_kept, is_kept(""), np.bool_)
    if condition.min is not None or condition.max is not None:
        numbers = to_numpy(parse_numbers(cells, marks).values, np.float64, np.nan)
        kept &= numbers >= (-np.inf if condition.min is None else condition.min)
        kept &= numbers <= (np.inf if condition.max is None else condition.max)
    return kept


def _with_positions(sheet: Sheet, request: Request) -> Sheet:
    """Take `lon` and `lat` from a geometry column where the file has no such columns."""
    ours = {column.name for column in request.columns}
    if "lon" not in ours or "geometry" in ours or "lon" in request.mapped:
        return sheet
    spellings = ["geometry", *ORDINARY_NAMES["geometry"].split()]
    name = next(filter(None, (find(spelling, sheet.names) for spelling in spellings)), None)
    if name is None or find("lon", sheet.names) or find("longitude", sheet.names):
        return sheet
    if is_text(sheet.cells[name]) and not any("(" in text for text in first_texts(sheet.cells[name])):
        return sheet
    from roadgraph.readers.formats.layers import with_coordinates

    return with_coordinates(sheet, name)


def _match(sheet: Sheet, request: Request) -> dict[str, list[str]]:
    found = request.match(sheet.location, sheet.names)
    if "time" in request.mapped or not any(column.name == "time" for column in request.columns):
        return found
    if STEP in sheet.cells.column_names:
        return found | {"time": [STEP]}
    parts = split_time(sheet.names)
    if parts and "time" in found:
        sample = first_texts(sheet.cells[found["time"][0]], 20)
        if found["time"][0] not in parts or any(
            len(text) > 8 and re.search(r"\d{4}.*:|\d{9}", text) for text in sample
        ):
            return found
    return found | {"time": parts} if parts else found


def _require_columns(sheet: Sheet, request: Request, found: dict[str, list[str]]) -> None:
    for column in request.columns:
        if column.required and column.name not in found:
            also = " For a table with no times, set `start` and `step_s`." if column.name == "time" else ""
            raise InputError(
                f"{sheet.location}: no column '{column.name}'. {describe_names(sheet.names)} "
                f'Map one with columns = {{ {column.name} = "..." }} under this input.{also}'
            )
    note(
        "columns: "
        + ", ".join(ours if [ours] == theirs else f"{ours} = {' + '.join(theirs)}" for ours, theirs in found.items())
    )


def _join(sheet: Sheet, names: list[str]) -> Cells:
    stem = strings([stem_of(sheet.location)])[0] if FILE_NAME in names else None
    parts = [pa.repeat(stem, len(sheet.rows)) if name == FILE_NAME else sheet.cells[name] for name in names]
    if len(parts) == 1:
        return parts[0]
    texts = [pc.utf8_trim_whitespace(as_text(cells)) for cells in parts]
    if any(re.fullmatch(r"\d\d?:\d\d ?- ?\d\d?:\d\d", text) for text in first_texts(texts[-1], 5)):
        texts[-1] = pc.replace_substring_regex(texts[-1], " ?-.*", "")  # 08:00-09:00 is an interval, not an offset
    return pc.binary_join_element_wise(*texts, strings([" "])[0])


def _default_wide(sheet: Sheet, request: Request) -> Wide | None:
    """A table with no column of ids is wide if each time occurs once and all else is numbers."""
    wide = request.default_wide
    if wide is None or wide.names in (found := _match(sheet, request)) or "time" not in found:
        return None
    others = _unused(sheet, request, found)
    texts = [text for name in others[:50] for text in first_texts(sheet.cells[name], 20) if not is_blank(text)]
    times = _join(sheet, found["time"])
    is_numeric = sum(bool(readings(text)) for text in texts) >= 0.98 * len(texts) - 1
    is_one_series = any(len(first_texts(sheet.cells[name], 1)) and plain(name).endswith("id") for name in others)
    return (
        wide if others and is_numeric and not is_one_series and len(times.unique()) >= 0.95 * len(times) - 1 else None
    )


def _unused(sheet: Sheet, request: Request, found: dict[str, list[str]]) -> list[str]:
    used = {name for theirs in found.values() for name in theirs}
    used |= {find(name, sheet.names) for name in (*request.source.ignore, *request.source.where)}
    return [name for name in sheet.names if name not in used and not name.startswith(("#", "__index_level_"))]


def _melt(sheet: Sheet, request: Request, wide: Wide) -> Sheet:
    made = [wide.names, wide.values]
    names = [name for name in sheet.names if name not in made]
    stand_ins = {name: pa.nulls(len(sheet.rows), pa.string()) for name in made}
    probe = replace(
        sheet,
        names=[*names, *made],
        cells=pa.table({**dict(zip(sheet.cells.column_names, sheet.cells.columns, strict=True)), **stand_ins}),
    )
    found = _match(probe, request)
    melted = [name for name in _unused(probe, request, found) if name not in made]
    if not melted:
        raise InputError(f"{sheet.location}: `wide` leaves no column to turn into rows. {describe_names(sheet.names)}")
    note(f"the table is wide: {len(melted):,} headers become '{wide.names}', and their cells '{wide.values}'")
    columns = [sheet.cells[name] for name in melted]
    if len({cells.type for cells in columns}) > 1:
        is_numeric = not any(map(is_text, columns))
        columns = [cells.cast(pa.float64(), safe=False) if is_numeric else as_text(cells) for cells in columns]
    values = pa.chunked_array([chunk for cells in columns for chunk in cells.chunks], columns[0].type)
    places = np.flatnonzero(to_mask(values.is_valid()))
    headers, rows = np.divmod(places, max(1, len(sheet.rows)))
    gone = {*melted, *made}
    kept = [name for name in sheet.cells.column_names if name not in gone]
    cells = {name: sheet.cells[name].take(to_arrow(rows)) for name in kept}
    cells |= {wide.names: strings(melted).take(to_arrow(headers)), wide.values: values.drop_null().combine_chunks()}
    names = [name for name in cells if name != STEP and not name.startswith("#")]
    return replace(sheet, names=names, cells=pa.table(cells), rows=sheet.rows[rows])

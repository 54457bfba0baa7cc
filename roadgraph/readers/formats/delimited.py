"""CSV and its kin. chardet names the encoding, CleverCSV the separator, and Arrow splits the cells."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from roadgraph.errors import InputError
from roadgraph.network.columns import to_arrow
from roadgraph.readers.columns import Request
from roadgraph.readers.formats.packing import suffix_of
from roadgraph.readers.formats.sheets import HEAD_ROWS, Header, Sheet, drop_empty_rows, drop_footer, find_header
from roadgraph.readers.limits import MAX_ROW_BYTES
from roadgraph.readers.notes import note
from roadgraph.readers.values.cells import matches, strings

# Unicode and the Windows code pages. Among all that chardet knows, a few umlauts can pass for Big5 or MacTurkish.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "gb18030", "cp932", "cp949", *(f"cp{page}" for page in range(1250, 1258))]
SAMPLE_BYTES = 1 << 13
csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_BYTES))


def read_delimited(location: str, blocks: Iterable[bytes], request: Request) -> Iterator[Sheet]:
    chunks = _whole_rows(location, _as_utf8(location, blocks, request.source.encoding))
    first = next(chunks, b"")
    if not first or first.isspace():
        return
    separator = request.source.separator or _separator(location, first, request)
    head = list(islice(_split_rows(first, separator), HEAD_ROWS))
    header = find_header(location, head, request)
    note(f"cells are separated by {separator!r}")
    first_data = head[header.rows_above_data : header.rows_above_data + 1]
    above = head[header.rows_above_data - 1] if header.rows_above_data else [*chain(*first_data)]
    is_padded = len(above) > 1 and all(cell.startswith(" ") for cell in above[1:] if cell)
    next_row = 1
    for chunk, following in pairwise(chain([first], chunks, [None])):
        assert chunk
        if is_padded or separator == " ":
            chunk = _without_padding(chunk, separator)
        sheet, next_row = _parse(location, chunk, header, separator, next_row, request.source.start is not None)
        if request.source.start is None:  # else a row of bare separators is an interval with no values
            sheet = drop_empty_rows(sheet)
        yield sheet if following else drop_footer(sheet)


def _as_utf8(location: str, blocks: Iterable[bytes], encoding: str | None) -> Iterator[bytes]:
    """ASCII says nothing about an encoding, so chardet is shown the first block that holds anything else."""
    decoder = None
    for block in blocks:
        if decoder is None and (encoding or not block.isascii()):
            import chardet

            encoding = encoding or chardet.detect(block, max_bytes=len(block), include_encodings=ENCODINGS)["encoding"]
            if encoding is None:
                raise InputError(f"{location}: this is not a text file. Tables are CSV, Parquet or xlsx.")
            note(f"the encoding is {encoding}")
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            yield decoder.decode(block).removeprefix("\ufeff").encode() if decoder else block
        except UnicodeError:
            raise InputError(f"{location}: not all of it is {encoding} text. Set `encoding` for this input.") from None


def _whole_rows(location: str, blocks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for block, following in pairwise(chain(blocks, [None])):
        assert block is not None
        content = rest + block
        if len(content) > MAX_ROW_BYTES and _last_row_end(content[:MAX_ROW_BYTES]) == 0:
            raise InputError(f"{location}: a row is longer than the limit of {MAX_ROW_BYTES >> 20} MB.")
        end = len(content) if following is None else _last_row_end(content)
        if end:
            yield content[:end] if content[end - 1] in b"\r\n" else content[:end] + b"\n"
        rest = content[end:]


def _last_row_end(content: bytes) -> int:
    """Return the place after the last line break that lies outside quotation marks."""
    last = end = content.rfind(b"\n") + 1 or content.rfind(b"\r", 0, -1) + 1
    quotes = content.count(b'"', 0, end) if b'"' in content else 0
    for _ in range(1000):
        if quotes % 2 == 0:
            return end or last
        start = content.rfind(b"\n", 0, end - 1) + 1
        quotes, end = quotes - content.count(b'"', start, end), start
    return last  # the odd mark is a stray one, such as an inch sign


def _separator(location: str, content: bytes, request: Request) -> str:
    lines = content[: 2 * SAMPLE_BYTES].splitlines()[: 5 if request.source.header else HEAD_ROWS]
    ends = np.cumsum([len(line) for line in lines])
    sample = b"\n".join(lines[: max(1, np.searchsorted(ends, SAMPLE_BYTES))]).replace(b"\0", b"")
    has_spaces = request.source.header or suffix_of(location) not in (".csv", ".tsv")
    return _sniff(sample.decode(errors="ignore") + "\n", ",;\t|" + " " * bool(has_spaces))


@lru_cache(maxsize=16)
def _sniff(sample: str, candidates: str) -> str:
    import clevercsv

    dialect = clevercsv.Sniffer().sniff(sample, list(candidates))
    return (dialect and dialect.delimiter) or ","


def _split_rows(content: bytes, separator: str) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    return csv.reader(
        map(str.strip, lines) if separator == " " else lines, delimiter=separator, skipinitialspace=separator == " "
    )


def _without_padding(content: bytes, separator: str) -> bytes:
    """Take out the spaces that follow each separator, but not those inside quoted cells."""
    mark, pieces = separator.encode(), content.split(b'"')
    for index in range(0, len(pieces), 2):
        while mark + b" " in pieces[index]:
            pieces[index] = pieces[index].replace(mark + b" ", mark)
    content = b'"'.join(pieces)
    return content.replace(b"\n ", b"\n").lstrip(b" ") if separator == " " else content


def _parse(
    location: str, chunk: bytes, header: Header, separator: str, first_row: int, skips_empty_lines: bool
) -> tuple[Sheet, int]:
    """Return the chunk's cells as text, and the number of the row that follows it."""
    uneven: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number - 1] = row.text
        return "skip"

    width = len(header.names)
    cells = pyarrow.csv.read_csv(
        pa.BufferReader(chunk),
        pyarrow.csv.ReadOptions(column_names=header.names, use_threads=False, block_size=len(chunk) + 1),
        pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, invalid_row_handler=set_aside),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(header.names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    count = len(cells) + len(uneven)
    _require_closed_quotes(location, chunk, cells, uneven, first_row)
    places, skipped = np.delete(np.arange(count), list(uneven)), []
    if uneven:
        split = {place: next(_split_rows(text.encode(), separator), []) for place, text in uneven.items()}
        fitted = {place: row for place, row in split.items() if not "".join(row[width:]).strip()}
        skipped = [
            (first_row + place, "more cells than the header has names") for place in split if place not in fitted
        ]
        padded = [row + [""] * width if "".join(row).strip() else [""] * width for row in fitted.values()]
        more = pa.table([strings([row[at] or None for row in padded]) for at in range(width)], schema=cells.schema)
        places = np.concatenate([places, np.array(list(fitted), np.int64)])
        cells, places = pa.concat_tables([cells, more]).take(to_arrow(np.argsort(places))), np.sort(places)
    if separator != "\t" and b"\t" in chunk:  # spreadsheets add a tab to keep a long id from becoming a number
        cells = pa.table([pc.ascii_trim(column, "\t") for column in cells.columns], schema=cells.schema)
    start = np.searchsorted(places, header.rows_above_data + 1 - first_row)
    skipped = [(row, reason) for row, reason in skipped if row > header.rows_above_data]
    sheet = Sheet(
        location, header.names, cells.slice(start), places[start:] + first_row, separator, header.units, skipped
    )
    if skips_empty_lines:
        empty = [
            first_row + place
            for place, row in enumerate(_split_rows(chunk, separator))
            if len(row) < 2 and not "".join(row).strip()
        ]
        sheet = sheet.keep(~np.isin(sheet.rows, empty))
    return sheet, first_row + count


def _require_closed_quotes(
    location: str, chunk: bytes, cells: pa.Table, uneven: dict[int, str], first_row: int
) -> None:
    """A quotation mark that is never closed would turn all later rows into one cell."""
    if b'"' not in chunk or chunk.count(b'"') % 2 == 0:
        return
    places = np.delete(np.arange(len(cells) + len(uneven)), list(uneven))
    long_rows = [place for place, text in uneven.items() if "\n" in text]
    long_rows += [place for column in cells.columns for place in places[matches(column, "\n")]]
    if long_rows:
        raise InputError(f"{location}, row {first_row + min(long_rows)}: a quotation mark is never closed.")

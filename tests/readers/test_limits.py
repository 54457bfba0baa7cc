"""Input past a stated limit is refused with its cause, in a process whose memory is capped."""

import gzip
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from roadgraph.readers.limits import MAX_COLUMNS, MAX_ROW_BYTES, MAX_TRIP_POINTS

HEADER = b"trip_id,time,lon,lat\n"
SCRIPT = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (3 << 29, 3 << 29))
from roadgraph.config.sources import GpsSource
from roadgraph.errors import InputError
from roadgraph.readers.gps import read_trips
for path in sys.argv[1:]:
    try:
        print(len(read_trips(GpsSource(path=path, step_s=1), "UTC")))
    except InputError as error:
        print(error)
"""
CAUSES = {
    "row.csv": "a row is longer than the limit of 16 MB",
    "wide.csv": "columns are past the limit",
    "bomb.csv.gz": "decompressed size is past the limit",
    "bomb.zip": "decompressed size is past the limit",
    "stray.xlsx": "reaches to cell XFD1000000",
    "trip.parquet": "1,000,001 points, past the limit",
    "polyline.csv": "1,000,001 points, past the limit",
}


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    (folder / "row.csv").write_bytes(HEADER + b"x" * 2 * MAX_ROW_BYTES)
    (folder / "wide.csv").write_text(",".join(f"c{at}" for at in range(MAX_COLUMNS + 1)))
    rows = (b"a" * 200 + b",1700000000,1.5,2.5\n") * 50_000
    (folder / "bomb.csv.gz").write_bytes(gzip.compress(HEADER) + gzip.compress(rows) * 400)
    with zipfile.ZipFile(folder / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", HEADER + rows * 7)
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "trip_id", "stray"
    book.save(folder / "stray.xlsx")
    steps = np.arange(MAX_TRIP_POINTS + 1)
    trip = {"trip_id": steps * 0, "time": steps + 1_700_000_000, "lon": steps * 0.0, "lat": steps * 0.0}
    pq.write_table(pa.table(trip), folder / "trip.parquet")
    (folder / "polyline.csv").write_text(f'trip_id,time,polyline\na,1700000000,"[{"[1,2]," * MAX_TRIP_POINTS}[1,2]]"\n')
    output = subprocess.check_output([sys.executable, "-c", SCRIPT, *(folder / name for name in CAUSES)], text=True)
    return dict(zip(CAUSES, output.splitlines(), strict=True))


@pytest.mark.parametrize("name", CAUSES)
def test_input_past_a_limit_is_refused(messages, name):
    assert CAUSES[name] in messages[name]

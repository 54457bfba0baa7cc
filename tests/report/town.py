"""A simulated town with markup wherever users write text, and with a GPS file for each vehicle."""

import html
import json
import re
from pathlib import Path

import pandas as pd

from roadgraph.simulate.files import generate
from tests.support import run_inline

MARKUP = "</script><!--<img src=x onerror=alert(1)>{{7*7}}&amp;\"'é"
VEHICLE = "plate-KX"


def run_two_nights(folder):
    """Return the results of a night with the network alone, less one street, and of a night with every job."""
    generate(folder, 600, 400)
    streets = pd.read_parquet(folder / "network.parquet")
    streets["name"] += MARKUP
    inputs = {name: str(folder / f"{name}.csv") for name in ("counts", "snapshots", "cases", "closures")}
    for name, column in zip(inputs, ("station_id", "source", "response", "scenario"), strict=True):
        rows = pd.read_csv(inputs[name], dtype=str)
        rows.assign(**{column: rows[column] + MARKUP}).to_csv(inputs[name], index=False)
    inputs |= {"network": str(folder / "network.parquet"), "gps": _write_vehicles(folder)}
    config = {"out": str(folder / "out"), "input": inputs, "partition.max_segments": 250, "tuning.trials": 0}
    config |= {"tuning.max_trees": 10, "report.title": MARKUP, "cases.episodes.speed_share": 0.9}
    config |= {"removal.scenarios": {"targets": [0.5, 0.8], "periods": 3, "simulations": 2}}
    streets.iloc[1:].to_parquet(inputs["network"])
    first = run_inline(config, ["network"])
    streets.to_parquet(inputs["network"])
    return first, run_inline(config)


def _write_vehicles(folder):
    fixes, fleet = pd.read_parquet(folder / "gps.parquet"), folder / "fleet"
    fleet.mkdir()
    for number, own in fixes.groupby(fixes["trip_id"].factorize()[0] % 8):
        rows = own.drop(columns="trip_id").assign(vehicle_id=f"{VEHICLE}{number}").astype(str)
        rows.iloc[3, rows.columns.get_loc("lat")] = "no signal"
        rows.to_csv(fleet / f"{VEHICLE}{number}.csv", index=False)
    return str(fleet)


def source_of(results):
    return Path(results.report).read_text(encoding="utf-8")


def text_of(results):
    """What a reader with no JavaScript sees."""
    body = source_of(results).partition("<main>")[2].partition("</main>")[0]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def data_of(results):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', source_of(results))[1])

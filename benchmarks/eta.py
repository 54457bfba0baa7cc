"""Travel times in San Francisco: python -m benchmarks.eta [DIR].

The protocol's test trips are counted again from the raw files, with none of roadgraph's code.
"""

import sys
from zipfile import ZipFile

import geopandas
import numpy as np
import pandas as pd

import roadgraph
from benchmarks.harness import DATA, HERE, WORK
from roadgraph.config import load_config

CONFIG = HERE.parent / "conf" / "san_francisco_eta.toml"
RESULTS = WORK / "san_francisco_eta"
CUT = pd.Timestamp("2008-06-05", tz="America/Los_Angeles").timestamp()
METRES = "EPSG:32610"


def protocol_test_trips() -> pd.DataFrame:
    cabs = []
    for file in sorted((DATA / "san_francisco" / "cabs").iterdir()):
        fixes = pd.read_csv(file, sep=" ", names=["lat", "lon", "occupied", "time"]).sort_values("time")
        fixes["run"] = fixes.occupied.diff().ne(0).cumsum()
        later = fixes.groupby("run").time.transform("min") >= CUT
        cabs.append(fixes[later & (fixes.occupied == 1)].assign(cab=file.name.partition(".")[0]))
    fixes = pd.concat(cabs, ignore_index=True)
    archive = DATA / "san_francisco" / "sf_streets.zip"
    streets = geopandas.read_file(f"/vsizip/{archive}/{shapefile_in(archive)}").to_crs(METRES)
    points = geopandas.points_from_xy(fixes.lon, fixes.lat, crs="EPSG:4326").to_crs(METRES)
    fixes["near"] = fixes.index.isin(streets.sindex.query(points, "dwithin", distance=100)[0])
    fixes["gap"] = fixes.groupby(["cab", "run"]).time.diff()
    trips = fixes.groupby(["cab", "run"], as_index=False).agg(
        fixes=("time", "size"), gap=("gap", "max"), near=("near", "all"), depart=("time", "min"), end=("time", "max")
    )
    trips["duration_s"] = trips.end - trips.depart
    trips["trip_id"] = trips.cab + pd.to_datetime(trips.depart, unit="s").dt.strftime("@%Y-%m-%dT%H:%M:%SZ")
    return trips[(trips.fixes >= 5) & (trips.gap <= 180) & trips.near & trips.duration_s.between(120, 3600)]


def shapefile_in(archive) -> str:
    return next(name for name in ZipFile(archive).namelist() if name.endswith(".shp"))


def main() -> None:
    results = roadgraph.run(load_config(CONFIG, {"out": sys.argv[1] if sys.argv[1:] else str(RESULTS)}), ["eta"])
    print(results.facts["eta"]["summary"])
    trips = protocol_test_trips()
    found = trips.merge(results.to_pandas("eta_predictions"), on="trip_id")
    print(f"{len(found):,} of the protocol's {len(trips):,} test trips ({len(found) / len(trips):.1%})")
    for column in ("history_s", "predicted_s"):
        error = found[column] - found.duration_s
        mape, rmse = (error.abs() / found.duration_s).mean(), np.sqrt((error**2).mean())
        print(f"{column}: MAPE {mape:.2%}, MAE {error.abs().mean():.1f} s, RMSE {rmse:.1f} s")
    print(f"in the interval: {found.duration_s.between(found.lower_s, found.upper_s).mean():.1%}")


if __name__ == "__main__":
    main()

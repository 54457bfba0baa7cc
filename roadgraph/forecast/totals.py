"""Sums over the stations of a corridor, and over the steps of a year."""

import numpy as np
import pyarrow as pa

from roadgraph.arrays import Float32Array, Int64Array
from roadgraph.forecast.calendar import Calendar
from roadgraph.forecast.scores import ratio
from roadgraph.schema import TIME

EVERY_STATION = "all"


def total_tables(
    measure: str, values: Float32Array, end: int, calendar: Calendar, stations: pa.Array, corridors: list[str | None]
) -> tuple[pa.Table, pa.Table]:
    """Return the totals by corridor and step, and by year. `values` is observed before `end` and forecast after.

    Missing values are left out, so each total comes with the number of values in it.
    """
    known, filled = np.isfinite(values), np.nan_to_num(values)
    named = np.array(corridors, object)
    members = {name: named == name for name in sorted(set(filter(None, corridors)))} | {EVERY_STATION: slice(None)}
    sums = np.array([filled[rows].sum(axis=0, dtype=np.float64) for rows in members.values()])
    counts = np.array([known[rows].sum(axis=0) for rows in members.values()])
    by_step = pa.table(
        {
            "corridor": np.repeat(list(members), values.shape[1]),
            "time": times_column(np.tile(calendar.times, len(members))),
            "measure": pa.repeat(measure, sums.size),
            "total": pa.array(sums.ravel(), mask=counts.ravel() == 0),
            "mean": pa.array(ratio(sums, counts).ravel(), from_pandas=True),
            "stations": counts.ravel(),
            "is_forecast": np.tile(np.arange(values.shape[1]) >= end, len(members)),
        }
    )
    years, starts = np.unique(calendar.wall.astype("M8[s]").astype("M8[Y]").astype(int) + 1970, return_index=True)
    spans = list(zip(starts, [*starts[1:], values.shape[1]], strict=True))

    def by_year(of_stations: np.ndarray, of_corridors: np.ndarray, since: int = 0) -> np.ndarray:
        parts = (
            np.stack(
                [part[:, max(start, since) : stop].sum(axis=1, dtype=of_corridors.dtype) for start, stop in spans], 1
            )
            for part in (of_corridors, of_stations)
        )
        return np.concatenate(list(parts)).ravel()

    total, count, forecast = by_year(filled, sums), by_year(known, counts), by_year(known, counts, end)
    which = np.repeat(np.arange(len(members) + len(stations)), len(years))
    yearly = pa.table(
        {
            "corridor": pa.array([*members, *corridors], pa.string()).take(which),
            "station_id": pa.concat_arrays([pa.nulls(len(members), stations.type), stations]).take(which),
            "year": np.resize(years, len(which)),
            "measure": pa.repeat(measure, len(which)),
            "total": total,
            "mean": ratio(total, count),
            "observed_values": count - forecast,
            "forecast_values": forecast,
        }
    )
    return by_step, yearly.filter(count > 0)


def times_column(seconds: Int64Array) -> pa.Array:
    return pa.array(seconds * 1_000_000, TIME)

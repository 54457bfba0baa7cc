"""The city's small tables: count stations, a bus network month by month, an incident log and closures."""

import numpy as np
import pandas as pd

from roadgraph.simulate.city import CLASSES, NORTH, SECONDARY, SOUTH, TERTIARY, City, end_nodes, river_offset
from roadgraph.simulate.tables import segment_ids
from roadgraph.simulate.traffic import DAYS, START, demand_by_minute, true_speeds_kph

STATIONS, COUNT_DAYS = 6, 56
STOPS, MONTHS = 70, 18
CASES = 300
# What happened, how a log would describe it, and what the control room usually does about it.
INCIDENTS = (
    ("collision", "two cars collided and block the lane", "close the lane and send a tow truck"),
    ("breakdown", "a broken-down lorry stands in the road", "send a tow truck"),
    ("roadworks", "resurfacing works narrow the road", "sign a diversion"),
    ("signal fault", "the traffic lights are dark at the junction", "direct traffic by hand"),
    ("flooding", "standing water after heavy rain", "close the road and pump"),
    ("event", "crowds are leaving the stadium", "lengthen the green phase"),
)


def count_table(city: City, random: np.random.Generator) -> pd.DataFrame:
    """Hourly vehicles at a few main roads, up to the last day of the trips, with a few hours missing."""
    rows = _main_roads(city, SECONDARY, STATIONS, random)
    hours = np.arange((DAYS - COUNT_DAYS) * 24, DAYS * 24)
    demand = demand_by_minute().reshape(-1, 60).mean(axis=1)[hours % 168]
    weather = np.repeat(random.lognormal(0, 0.06, COUNT_DAYS), 24)
    frames = []
    for number, (row, (lon, lat)) in enumerate(zip(rows, city.points(rows)[:, 1], strict=True), 1):
        tide = 1 + 0.3 * city.inbound[row] * np.sin(hours * np.pi / 12)
        flow = random.poisson(random.uniform(100, 170) * city.road_class[row] * demand * weather * tide)
        time = pd.to_datetime(START + hours * 3600, unit="s", utc=True)
        frames.append(pd.DataFrame({"station_id": f"S{number}", "time": time, "flow": flow, "lon": lon, "lat": lat}))
    counts = pd.concat(frames)
    return counts[random.random(len(counts)) > 0.01]


def snapshot_tables(city: City, random: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return direct bus links with their monthly riders, and the stops. Links with few riders tend to be cut."""
    lon, lat = city.points(_main_roads(city, TERTIARY, STOPS, random))[:, 1].T
    stops = pd.DataFrame({"node_id": [f"stop{number:02d}" for number in range(len(lon))], "lon": lon, "lat": lat})
    source, target = np.triu_indices(len(stops), 1)
    distance_km = np.hypot(85.4 * (lon[source] - lon[target]), 111.0 * (lat[source] - lat[target])) + 0.1
    size = random.lognormal(0, 0.7, len(stops))
    pull = size[source] * size[target] / distance_km
    pull /= np.quantile(pull, 0.85)
    running, frames = pull > 1, []
    for month in pd.period_range(end="2024-03", periods=MONTHS, freq="M"):
        pull *= random.lognormal(0, 0.12, len(pull))
        links = {
            "period": str(month),
            "source": stops["node_id"].values[source],
            "target": stops["node_id"].values[target],
        }
        riders = 1 + random.poisson(400 * pull)
        frames.append(pd.DataFrame(links | {"weight": riders, "distance_km": distance_km.round(2)})[running])
        change = np.where(running, 0.5 / (1 + 3 * pull**3), 0.1 * pull**3 / (1 + pull**3))
        running ^= random.random(len(pull)) < change
    return pd.concat(frames), stops


def case_table(city: City, random: np.random.Generator) -> pd.DataFrame:
    """Incidents on main roads. One response in seven is not the usual one."""
    rows = _main_roads(city, TERTIARY, CASES, random)
    kind = random.integers(len(INCIDENTS), size=len(rows))
    answer = np.where(random.random(len(rows)) < 1 / 7, random.integers(len(INCIDENTS), size=len(rows)), kind)
    times = np.sort(START + 60 * random.integers(DAYS * 1440, size=len(rows)))
    causes, descriptions, responses = map(np.array, zip(*INCIDENTS, strict=True))
    lon, lat = city.points(rows)[:, 1].T
    return pd.DataFrame(
        {
            "case_id": [f"C{number:04d}" for number in range(len(rows))],
            "time": pd.to_datetime(times, unit="s", utc=True),
            "segment_id": segment_ids(city, rows).to_pylist(),
            "lon": lon,
            "lat": lat,
            "road_class": [CLASSES[number].name for number in city.road_class[rows]],
            "cause": causes[kind],
            "speed_kph": (true_speeds_kph(city, rows, times) * random.uniform(0.1, 0.6, len(rows))).round(),
            "queue_m": (random.gamma(3, 60, len(rows)) * (1 + kind % 3)).round(),
            "description": descriptions[kind],
            "response": responses[answer],
        }
    )


def closure_table(city: City) -> pd.DataFrame:
    """Two what-if scenarios: the central bridge, and the main streets into the central junction."""
    centre, ends = city.side // 2 * (city.side + 1), end_nodes(city.exit, city.side)
    bank = centre - river_offset(city.side) * city.side
    on_bridge = np.isin(city.exit, [4 * bank + NORTH, 4 * (bank + city.side) + SOUTH])
    scenarios = np.select([on_bridge, ends == centre], ["central bridge", "central junction"], "")
    rows = np.flatnonzero(scenarios != "").astype(np.int32)
    return pd.DataFrame({"scenario": scenarios[rows], "segment_id": segment_ids(city, rows).to_pylist()})


def _main_roads(city: City, least_class: int, count: int, random: np.random.Generator) -> np.ndarray:
    rows = np.flatnonzero(city.road_class >= least_class)
    return random.choice(rows, count, replace=count > len(rows))

"""The map's data: the segments that matter most, with their ranks, speeds, partitions and vectors."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from roadgraph.critical.slots import choose_slots
from roadgraph.embedding.tables import vector_matrix
from roadgraph.network.columns import distinct_texts, to_numpy
from roadgraph.network.geometry import polylines
from roadgraph.pipeline.embedding.stored import load_partition
from roadgraph.pipeline.report.critical import ROADS, Ranking
from roadgraph.pipeline.report.reading import Stages, batches, take_rows
from roadgraph.pipeline.store.files import StageOutput
from roadgraph.report.content import Place
from roadgraph.report.drawing import as_bytes, backdrop, choose_segments, class_rank, offsets_from

# How much is read at most, whatever the network's size.
VECTOR_VALUES, STATE_ROWS = 12_000_000, 3_300_000


def map_data(stages: Stages, ranking: Ranking | None, places: Sequence[Place], limit: int) -> dict[str, Any]:
    network = stages["network"]
    stored = network.arrays("network", ["lon", "lat", "speed_kph"])
    count, ranked = len(stored["lon"]), ranking.segments if ranking else {}
    partition = load_partition(stages["partition"]) if "partition" in stages else None
    origin = float(stored["lon"][count // 2]), float(stored["lat"][count // 2])
    data: dict[str, Any] = {"origin": origin, "total": count}
    rows, linked = np.arange(count), [place.segment for place in places]
    if count > limit:
        east, north = offsets_from(origin, stored["lon"], stored["lat"])
        critical = [street.row for level in zip_longest(*ranked.values()) for street in level if street]
        wanted = np.array(linked + critical, np.int64)
        remoteness = ((east - east.mean()) * np.cos(np.radians(origin[1]))) ** 2 + (north - north.mean()) ** 2
        rows = choose_segments(wanted, _class_ranks(network), stored["speed_kph"], remoteness, limit)
        data["backdrop"] = backdrop(east, north, partition, origin[1])
    data |= _lines(network, rows, origin) | {"design_kph": _whole_kph(stored["speed_kph"][rows])}
    data["rankings"] = [
        {"slot": slot, "rows": np.array([street.row for street in streets], np.int32)}
        for slot, streets in ranked.items()
    ]
    data["leaders"] = [road.place.segment for road in ranking.roads[:ROADS]] if ranking else []
    data["speeds"] = _speeds(stages["traffic"], list(ranked), rows) if "traffic" in stages else []
    if partition is not None and partition.any():
        data["partition"] = partition[rows]
    if partition is not None and "embed" in stages:
        data["vectors"] = _vectors(stages["embed"], partition, rows, linked)
    return data


def _class_ranks(network: StageOutput) -> NDArray[Any]:
    ranks = []
    for batch in batches(network, "segments", ["road_class"], repeating=["road_class"]):
        classes = batch["road_class"]
        known = np.array([*map(class_rank, classes.dictionary.to_pylist()), 0], np.int8)
        ranks.append(known[to_numpy(classes.indices, np.int32, -1)])
    return np.concatenate(ranks)


def _lines(network: StageOutput, rows: NDArray[Any], origin: tuple[float, float]) -> dict[str, Any]:
    drawn = take_rows(batches(network, "segments", ["segment_id", "name", "geometry"], repeating=["name"]), rows)
    lines, (names, name) = polylines(drawn["geometry"]), distinct_texts(drawn["name"].cast(pa.string()))
    east, north = offsets_from(origin, lines.lon, lines.lat)
    labels = {"rows": rows.astype(np.int32), "ids": drawn["segment_id"].to_pylist(), "names": names, "name": name}
    return labels | {"offsets": lines.offsets.astype(np.int32), "east": east, "north": north}


def _speeds(traffic: StageOutput, ranked: list[str], rows: NDArray[Any]) -> list[dict[str, Any]]:
    from roadgraph.pipeline.trips.stored import load_state  # it brings the matcher's modules

    facts = traffic.facts
    flows = dict(zip(facts["slots"], facts["slot_flow"], strict=True))
    slots = ranked or (choose_slots(flows) if max(flows.values()) > 0 else facts["slots"][:3])
    speeds = []
    for slot in slots[: max(STATE_ROWS // facts["segments"], 1)]:
        state = load_state(traffic, slot)
        speeds.append({"slot": slot, "kph": _whole_kph(state.speed_kph[rows]), "estimated": state.estimated[rows]})
    return speeds


def _whole_kph(speed_kph: NDArray[Any]) -> NDArray[np.uint8]:
    """255 stands for an unknown speed."""
    return np.nan_to_num(np.clip(np.rint(speed_kph), 0, 254), nan=255).astype(np.uint8)


def _vectors(embed: StageOutput, partition: NDArray[Any], rows: NDArray[Any], linked: list[int]) -> NDArray[np.int8]:
    """Read first the partitions that tables link to, then those with most drawn. The unread leave vectors of zeros."""
    vectors = np.zeros((len(rows), embed.facts["dimensions"]), np.int8)
    is_drawn = np.zeros(len(partition), np.bool_)
    is_drawn[rows] = True
    drawn_in, values = np.bincount(partition[rows]), 0
    fullest = np.argsort(-drawn_in, kind="stable")[: np.count_nonzero(drawn_in)].tolist()
    for part in dict.fromkeys([int(partition[row]) for row in linked if is_drawn[row]] + fullest):
        members = np.flatnonzero(is_drawn[partition == part])
        found = take_rows(batches(embed, "embeddings", ["vector"], part), members)
        vectors[partition[rows] == part] = as_bytes(vector_matrix(found))
        if (values := values + (members[-1] + 1) * vectors.shape[1]) >= VECTOR_VALUES:
            break
    return vectors

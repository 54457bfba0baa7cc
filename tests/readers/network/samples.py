"""Small network files, and plain views of what was read from them."""

import shapely

from roadgraph.config.network import NetworkSource
from roadgraph.network.build import build_network
from roadgraph.readers.network import read_network

POINTS = {"a": (10, 50), "b": (10.001, 50), "c": (10.002, 50), "d": (10.001, 50.001), "e": (10.001, 49.999)}


def line(*points):
    return shapely.LineString([POINTS.get(point, point) for point in points])


def write_csv(path, header, *rows):
    cells = [",".join(f'"{cell}"' for cell in row) for row in rows]
    path.write_text("\n".join([header, *cells]) + "\n")
    return path


def read(path, **settings):
    return read_network(NetworkSource(path=str(path), **settings))


def by_id(streets):
    rows = streets.segments.to_pylist()
    assert len({row["segment_id"] for row in rows}) == len(rows)
    return {row["segment_id"]: row | {"geometry": shapely.from_wkb(row["geometry"])} for row in rows}


def ends(streets):
    return sorted((row["from_node"], row["to_node"]) for row in by_id(streets).values())


def turns(streets):
    segments, network = build_network(streets.segments, streets.turn_rules)
    ids = segments["segment_id"].to_pylist()
    return {(ids[a], ids[b]) for a, b in zip(network.turns.sources(), network.turn_targets, strict=True)}


def reasons(streets):
    return {row["row"]: row["reason"] for row in streets.rejects.to_pylist()}

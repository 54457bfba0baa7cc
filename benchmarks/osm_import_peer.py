"""OSMnx's side of `benchmarks.osm_import`. It runs in OSMnx's own environment."""

import json
import re
import sys
import time

import osmnx


def way_lengths(path: str) -> dict[int, tuple[str, float]]:
    """Return the class and the directed length of each way that OSMnx's `drive_service` network would hold."""
    # OSMnx leaves its filter to the Overpass server, so a file has to be put through it here.
    excluded = re.findall(r'\["(\w+)"!~"([^"]+)"\]', osmnx._overpass._get_network_filter("drive_service"))
    osmnx.settings.useful_tags_way = sorted({*osmnx.settings.useful_tags_way, *(key for key, _ in excluded)})
    ways: dict[int, tuple[str, float]] = {}
    for *_, edge in osmnx.graph_from_xml(path, simplify=False, retain_all=True).edges(data=True):
        if "highway" in edge and not any(re.search(values, edge.get(key, "")) for key, values in excluded):
            ways[edge["osmid"]] = edge["highway"], ways.get(edge["osmid"], ("", 0))[1] + edge["length"]
    return ways


if __name__ == "__main__":
    task, path = sys.argv[1:]
    if task == "lengths":
        print(json.dumps(way_lengths(path)))
    else:
        started = time.perf_counter()
        osmnx.graph_from_xml(path, retain_all=True)
        print(time.perf_counter() - started)

"""Importing networks: `python -m benchmarks.osm_import lengths | speed | growth`."""

import json
import re
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import osmium

from benchmarks.harness import DATA, HERE, WORK, Measured, measure, peer_python, simulated_city
from roadgraph.config.network import NetworkSource
from roadgraph.network.build import build_network
from roadgraph.readers.network import read_network
from roadgraph.readers.network.attributes import CLASS_SPEEDS_KPH

PLACES = ("monaco", "malta")


def as_xml(place: str, roads_only: bool) -> Path:
    """Return an extract as XML: whole, or only its roads and their nodes, as OSMnx would download them."""
    source, path = DATA / "osm" / f"{place}.osm.pbf", WORK / f"{place}{'-roads' * roads_only}.osm"
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        roads = osmium.filter.TagFilter(*(("highway", value) for value in CLASS_SPEEDS_KPH))
        with osmium.BackReferenceWriter(path, source) if roads_only else osmium.SimpleWriter(path) as writer:
            for way in osmium.FileProcessor(source, osmium.osm.WAY).with_filter(roads) if roads_only else ():
                writer.add(way)
            if not roads_only:
                osmium.apply(source, writer)
    return path


def ten_times(path: Path) -> Path:
    """Return ten copies of a file's nodes and ways, with ids and latitudes of their own."""
    larger = path.with_stem(f"{path.stem}-10")
    if not larger.exists():
        text = path.read_text(encoding="utf-8")
        nodes, ways, end = text.index("<node"), text.index("<way"), text.index("</osm>")
        with larger.open("w", encoding="utf-8") as file:
            file.write(text[:nodes])
            for part in (text[nodes:ways], text[ways:end]):
                for copy in range(10):
                    renamed = re.sub(r'(?:<node id|<way id|<nd ref)="\d+', rf"\g<0>{copy}", part)
                    file.write(renamed.replace('lat="3', f'lat="{"-" * (copy // 5)}{copy % 5 + 1}'))
            file.write(text[end:])
    return larger


def ours(network: Path) -> Measured:
    """The whole process: start, read, build the turns, and write the results."""
    with tempfile.TemporaryDirectory() as out:
        config = {"input": {"network": str(network)}, "out": out}
        return measure(sys.executable, "-c", f"import roadgraph; roadgraph.run({config!r}, ['network'])")


def osmnx(task: str, path: Path) -> Measured:
    return measure(peer_python("osmnx", "osmnx"), HERE / "osm_import_peer.py", task, path)


def compare_lengths() -> None:
    for place in PLACES:
        theirs = json.loads(osmnx("lengths", as_xml(place, roads_only=True)).output)
        segments = read_network(NetworkSource(path=str(DATA / "osm" / f"{place}.osm.pbf"))).segments
        totals = segments.group_by(["link_id", "road_class"]).aggregate([("length_m", "sum")]).to_pylist()
        own = {row["link_id"]: (row["road_class"], row["length_m_sum"]) for row in totals}
        classes: dict[str, Counter[str]] = defaultdict(Counter)
        for way in own.keys() | theirs.keys():
            mine, other = (ways.get(way, ("", 0))[1] / 1000 for ways in (own, theirs))
            cause = "access" if not (mine and other) else "direction" if abs(mine / other - 1) > 0.2 else "measure"
            for name in ((own.get(way) or theirs[way])[0], "all"):
                classes[name].update({"ours": mine, "osmnx": other, cause: mine - other})
        print(f"\n{place}: class, roadgraph km, OSMnx km, difference, and its causes in km: access, direction, measure")
        for name, km in sorted(classes.items(), key=lambda item: -item[1]["osmnx"]):
            causes = " | ".join(f"{km[cause]:+.2f}" for cause in ("access", "direction", "measure"))
            difference = f"{km['ours'] / km['osmnx'] - 1:+.2%}" if km["osmnx"] else "-"
            print(f"| {name} | {km['ours']:.1f} | {km['osmnx']:.1f} | {difference} | {causes} |")


def compare_speed() -> None:
    _call_seconds(as_xml("monaco", roads_only=True))  # loads the libraries, and fills numba's cache
    print("file, size; whole process: roadgraph, OSMnx, ratio; the call alone: roadgraph, OSMnx, ratio")
    for path in (as_xml("malta", roads_only=True), as_xml("monaco", roads_only=True), as_xml("monaco", False)):
        own, call, peer = ours(path), _call_seconds(path), osmnx("load", path)
        whole = f"{_cost(own)} | {_cost(peer)} | {peer.seconds / own.seconds:.1f}"
        alone = f"{call:.2f} s | {float(peer.output):.2f} s | {float(peer.output) / call:.1f}"
        print(f"| {path.name} | {_size(path)} | {whole} | {alone} |")


def _call_seconds(path: Path) -> float:
    started = time.perf_counter()
    streets = read_network(NetworkSource(path=str(path)))
    build_network(streets.segments, streets.turn_rules)
    return time.perf_counter() - started


def show_growth() -> None:
    malta = as_xml("malta", roads_only=True)
    cities = [simulated_city(segments, 0) / "network.parquet" for segments in (100_000, 1_000_000, 8_650_000)]
    for path in (malta, ten_times(malta), *cities):
        print(f"| {path.relative_to(WORK)} | {_size(path)} | {_cost(ours(path))} |")


def _size(path: Path) -> str:
    return f"{path.stat().st_size / 1e6:.0f} MB"


def _cost(run: Measured) -> str:
    return f"{run.seconds:.2f} s, {run.peak_gb:.2f} GB"


if __name__ == "__main__":
    {"lengths": compare_lengths, "speed": compare_speed, "growth": show_growth}[sys.argv[1]]()

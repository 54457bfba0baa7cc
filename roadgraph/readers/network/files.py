"""Which files make up a network, and in what format. It imports nothing heavy, since fingerprints use it."""

import os
import re
from contextlib import suppress
from typing import Literal, NamedTuple

from pyarrow import fs

from roadgraph.config.network import NetworkSource
from roadgraph.errors import InputError
from roadgraph.locations import InputFile, list_files, resolve
from roadgraph.readers.formats.packing import open_zip, read_blocks, stem_of, suffix_of

Format = Literal["osm", "graphml", "layer", "table"]
LAYER_SUFFIXES = (".shp", ".gpkg", ".geojson", ".json", ".fgb")
SIDE_SUFFIXES = (".dbf", ".shx", ".prj", ".cpg", ".gpkg-wal")
GMNS_TABLES = ("node", "geometry", "movement", "config")
LINKS_NAME = re.compile(r"(?<![a-z])(edge|link)(?=s?(?![a-z]))", re.IGNORECASE)
NODES_NAME = re.compile(r"(?<![a-z])(nodes?|vertices|junctions?)(?![a-z])", re.IGNORECASE)


class NetworkFiles(NamedTuple):
    format: Format
    links: list[str]
    others: dict[str, str]
    """The tables that go with the links, by their role in GMNS_TABLES."""
    passed_over: list[str]
    """The names of the folder's other data files."""


def find_files(source: NetworkSource) -> NetworkFiles:
    """Pick the links among a folder's files by their names, and look beside them for their nodes."""
    links = tables = [file.location for file in list_files(source.path)]
    if len(links) > 1:
        from roadgraph.readers.parts import is_table

        links = tables = [
            file for file in links if suffix_of(file) in (".shp", ".osm", ".pbf", ".graphml") or is_table(file)
        ]
        links = (
            [file for file in links if stem_of(file).lower() == "link"]
            or [file for file in links if LINKS_NAME.search(stem_of(file)) or stem_of(file).lower() == "network"]
            or [file for file in links if not NODES_NAME.search(stem_of(file)) and file != source.nodes_path]
        )
    formats = {format_of(file) for file in links}
    if len(formats) != 1:
        found = ", ".join(sorted({suffix_of(file) for file in links}))
        problem = f"holds files of several kinds ({found})" if found else "holds no file of streets"
        raise InputError(f"{source.path}: {problem}. Name the network's own file.")
    others = _tables_beside(links[0])
    unused = set(tables) - {*links, *others.values(), source.nodes_path}
    return NetworkFiles(formats.pop(), links, others, sorted(map(os.path.basename, unused)))


def format_of(location: str) -> Format:
    suffix = suffix_of(location)
    if suffix in (".xml", ""):  # OpenStreetMap's own export has no ending
        head = next(read_blocks(location), b"")[:4096]
        suffix = ".graphml" if b"<graphml" in head else ".osm" if b"<osm " in head else suffix
    if suffix in (".osm", ".pbf", ".xml"):
        return "osm"
    if suffix in LAYER_SUFFIXES or (suffix == ".zip" and layers_in_zip(location)):
        return "layer"
    return "graphml" if suffix == ".graphml" else "table"


def layers_in_zip(location: str) -> list[str]:
    with open_zip(location) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
    return [name for name in sorted(names) if suffix_of(name) in LAYER_SUFFIXES and suffix_of(name) != ".json"]


def _tables_beside(links: str) -> dict[str, str]:
    stem = stem_of(links).lower()
    if not LINKS_NAME.search(stem):
        return {}
    roles = {role: role for role in GMNS_TABLES} if stem == "link" else {LINKS_NAME.sub("node", stem): "node"}
    fitting = [file for file in _siblings(links) if suffix_of(file) in (suffix_of(links), ".csv")]
    fitting.sort(key=lambda file: suffix_of(file) == suffix_of(links))  # the last of a role stands
    return {roles[stem_of(file).lower()]: file for file in fitting if stem_of(file).lower() in roles}


def _siblings(location: str) -> list[str]:
    filesystem, path = resolve(location)
    entries = filesystem.get_file_info(fs.FileSelector(os.path.dirname(path)))
    folder = location.removesuffix(os.path.basename(path))
    return sorted(folder + entry.base_name for entry in entries if entry.is_file)


def companion_files(source: NetworkSource) -> list[InputFile]:
    """Return the files that reading uses although the config does not name them."""
    with suppress(InputError):  # reading will name the cause
        files = find_files(source)
        named = [*files.links, *files.others.values(), *filter(None, [source.nodes_path])]
        layers = {os.path.splitext(file)[0] for file in named if suffix_of(file) in LAYER_SUFFIXES}
        sides = [
            file
            for layer in sorted(layers)
            for file in _siblings(layer)
            if suffix_of(file) in SIDE_SUFFIXES and os.path.splitext(file)[0] == layer
        ]
        return [list_files(file)[0] for file in (*files.others.values(), *sides)]
    return []

"""Local paths and URIs, opened through pyarrow's file systems."""

import glob
import os
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa
from pyarrow import fs

from roadgraph.errors import InputError


class InputFile(NamedTuple):
    location: str
    size: int
    modified_ns: int


def resolve(location: str) -> tuple[fs.FileSystem, str]:
    """Return the file system that holds `location`, and the path in it."""
    if "://" not in location:
        return fs.LocalFileSystem(), os.path.abspath(location)
    scheme, _, path = location.partition("://")
    if scheme == "file":
        return fs.LocalFileSystem(), path
    authority, _, rest = path.partition("/")
    filesystem, root = _connect(f"{scheme}://{authority}")
    return filesystem, f"{root.rstrip('/')}/{rest}".rstrip("/")


@lru_cache
def _connect(root: str) -> tuple[fs.FileSystem, str]:
    return fs.FileSystem.from_uri(root)


def open_file(location: str) -> pa.NativeFile:
    """Open a file for random access, as it is stored."""
    filesystem, path = resolve(location)
    return filesystem.open_input_file(path)


def list_files(pattern: str) -> list[InputFile]:
    """Return the files that a path, a folder or a glob names, in order. Hidden and `_` files in folders are skipped."""
    filesystem, path = resolve(pattern)
    info = filesystem.get_file_info(path)
    if info.is_file:
        root, found = path, [info]
    else:
        is_glob = info.type == fs.FileType.NotFound and glob.has_magic(path)
        root = path
        while is_glob and glob.has_magic(root):
            root = os.path.dirname(root)
        found = [
            entry
            for entry in filesystem.get_file_info(fs.FileSelector(root, recursive=True, allow_not_found=True))
            if entry.is_file
            and not any(part.startswith((".", "_", "~$")) for part in entry.path[len(root) :].split("/"))
            and (not is_glob or _matches(entry.path.split("/"), path.split("/")))
        ]
    if not found:
        raise InputError(f"{pattern}: no such file, and no file in such a folder or pattern.")
    prefix = pattern.rstrip("/").removesuffix(path) if "://" in pattern else ""
    return sorted(InputFile(prefix + entry.path, entry.size, entry.mtime_ns or 0) for entry in found)


def _matches(parts: list[str], patterns: list[str]) -> bool:
    """Match a path name by name. A matched folder brings all that is under it."""
    if not patterns or not parts:
        return not patterns
    if patterns[0] == "**":
        return _matches(parts, patterns[1:]) or _matches(parts[1:], patterns)
    return fnmatchcase(parts[0], patterns[0]) and _matches(parts[1:], patterns[1:])

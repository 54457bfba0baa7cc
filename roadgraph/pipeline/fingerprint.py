"""A stage's fingerprint changes whenever its result could."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from operator import attrgetter
from typing import Any

from pydantic_core import to_jsonable_python

from roadgraph.config import Config
from roadgraph.locations import list_files
from roadgraph.pipeline.stage import Stage


def fingerprint(stage: Stage, config: Config, upstream: Mapping[str, str]) -> str:
    """Digest the code, the settings, the input files' sizes and times, and the upstream fingerprints."""
    sources = {name: to_jsonable_python(getattr(config.input, name)) for name in stage.inputs}
    return digest(
        {
            "code": code_version(),
            "settings": {key: attrgetter(key)(config) for key in stage.settings},
            "sources": sources,
            "files": [list_files(path) for source in sources.values() if source for path in _paths(source)],
            "upstream": {name: upstream[name] for name in stage.needs(config)},
        }
    )


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(to_jsonable_python(value), sort_keys=True).encode()).hexdigest()[:32]


@cache
def code_version() -> str:
    return hashlib.sha256(b"".join(_sources(files("roadgraph")))).hexdigest()[:16]


def _sources(folder: Traversable) -> Iterator[bytes]:
    for entry in sorted(folder.iterdir(), key=attrgetter("name")):
        if entry.name.endswith(".py"):
            yield entry.read_bytes()
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from _sources(entry)


def _paths(source: Mapping[str, Any]) -> Iterator[str]:
    for key, value in source.items():
        if isinstance(value, str) and (key == "path" or key.endswith("_path")):
            yield value

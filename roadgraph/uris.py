"""How to reach remote storage, kept apart from the paths, so that no secret reaches a manifest, a log or an error."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote

_URI = re.compile(
    r"(?P<scheme>\w+)://(?:(?P<user>[^/:@]*):(?P<password>[^@]*)@(?=[^@/]+(?:/|\?|$)))?"
    r"(?P<path>.*?)(?:\?(?P<query>\w+=.*))?",
    re.DOTALL,
)
S3_SCHEMES = ("s3", "s3a")


class Connection(NamedTuple):
    user: str | None = None
    password: str | None = None
    query: str = ""


class Access(NamedTuple):
    """What a task needs to reach the storage that the driver reaches."""

    connections: Mapping[str, Connection]
    environment: Mapping[str, str]


_connections: dict[str, Connection] = {}  # by the place that they were given for
_schemes: set[str] = set()


def plain(location: str) -> str:
    """Return `location` without its keys and options. They are remembered for all that lies under it."""
    parts = _URI.fullmatch(location)
    if not parts or parts["scheme"] == "file":
        return location
    _schemes.add(parts["scheme"])
    if not (parts["password"] or parts["query"]):
        return location
    user, password = (parts[name] and unquote(parts[name]) for name in ("user", "password"))
    if password and parts["scheme"] not in S3_SCHEMES and re.match(r"\d+/", password):  # a port, then an @ in the path
        return location
    location = f"{parts['scheme']}://{parts['path']}"
    _connections[re.sub(r"/[^/]*[*?[].*", "", location).rstrip("/")] = Connection(user, password, parts["query"] or "")
    return location


def connection(location: str) -> Connection:
    """Return the keys and options that were given for this place, the nearest above it, or a companion file."""
    above = [place for place in _connections if f"{location}/".startswith(f"{place}/")]
    stem, ending = os.path.splitext(location)
    beside = [place for place in _connections if ending and os.path.splitext(place)[0] == stem]
    return _connections[max(above or beside, key=len)] if above or beside else Connection()


def driver_access() -> Access:
    """Like Spark, pass on the AWS keys in the driver's environment. Profiles and roles stay each machine's own."""
    names = ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN", "ENDPOINT_URL", "ENDPOINT_URL_S3", "REGION")
    variables = [*(f"AWS_{name}" for name in names), "AWS_DEFAULT_REGION", "AWS_EC2_METADATA_DISABLED"]
    variables *= not _schemes.isdisjoint(S3_SCHEMES)
    return Access(dict(_connections), {name: os.environ[name] for name in variables if name in os.environ})


def adopt(access: Access) -> None:
    _connections.update(access.connections)
    if "AWS_ACCESS_KEY_ID" in access.environment:
        os.environ.pop("AWS_SESSION_TOKEN", None)  # it belongs to other keys
    os.environ.update(access.environment)

"""Where an input is, and how to read it."""

from os import PathLike, fspath
from typing import Any

from pydantic import Field, model_validator

from roadgraph.config.base import Section


class Source(Section):
    """One input. A bare path stands for `{ path = ... }`."""

    path: str
    """A file, a folder or a glob, local or a URI."""
    columns: dict[str, str] = Field(default_factory=dict)
    """roadgraph's column names, each with the name that the file uses."""

    @model_validator(mode="before")
    @classmethod
    def _accept_bare_path(cls, value: Any) -> Any:
        return {"path": fspath(value)} if isinstance(value, str | PathLike) else value

"""A network while it is being read."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from roadgraph.arrays import BoolArray
from roadgraph.config.network import NetworkSource
from roadgraph.errors import InputError
from roadgraph.network.columns import Column, to_arrow
from roadgraph.readers.rejects import count_reasons, rejects_of, require_few_rejects


@dataclass
class Draft:
    """Each step rewrites `links`, and says what it left out or assumed."""

    source: NetworkSource
    links: pa.Table
    """One row a link, with the `_file` and `_row` that it came from."""
    rejects: list[pa.Table] = field(default_factory=list)
    """Links that cannot be used."""
    remarks: list[pa.Table] = field(default_factory=list)
    """Rejects that are no lost link, such as turn rules. They never stop a run."""
    notes: list[str] = field(default_factory=list)
    turns: pa.Table | None = None
    """`from_link`, `via_node` (null for wherever they meet), `to_link`, `only`, `_file` and `_row`."""
    barriers: pa.Array | None = None
    """Nodes that no car can pass."""
    may_list_both: bool = False
    """Whether a two-way street may have a row for each direction."""

    def __contains__(self, name: str) -> bool:
        return name in self.links.column_names

    def __getitem__(self, name: str) -> pa.ChunkedArray:
        """Return a column. One that the source lacks is all null."""
        return self.links[name] if name in self else pa.chunked_array([pa.nulls(len(self.links), pa.string())])

    def __setitem__(self, name: str, values: Column | NDArray[Any]) -> None:
        self.drop(name)
        self.links = self.links.append_column(name, to_arrow(values) if isinstance(values, np.ndarray) else values)

    def drop(self, *names: str) -> None:
        self.links = self.links.drop_columns([name for name in names if name in self])

    def reject(self, bad: BoolArray, reason: str) -> None:
        if bad.any():
            self.rejects.append(rejects_of(self.links, bad, reason))
            self.links = self.links.filter(to_arrow(~bad))
            if not len(self.links):
                self.require_few_rejects()

    def leave_out(self, unwanted: BoolArray, note: str) -> None:
        """Drop sound links that are no streets for cars."""
        self.note(unwanted, note)
        if unwanted.all():
            raise InputError(f"{self.source.path}: no street is left: {self.notes[-1]}.")
        if unwanted.any():
            self.links = self.links.filter(to_arrow(~unwanted))

    def note(self, rows: BoolArray, note: str) -> None:
        if rows.any():
            self.notes.append(f"{np.count_nonzero(rows):,} {note}")

    def require_few_rejects(self) -> None:
        if any(len(rejects) for rejects in self.rejects):
            rejects = pa.concat_tables(self.rejects)
            require_few_rejects(self.source, len(self.links), count_reasons(rejects), rejects)
        if not len(self.links):
            raise InputError(f"{self.source.path}: holds no usable street.")

"""What `roadgraph.run` and `roadgraph.open` return."""

from __future__ import annotations

from typing import Any

import pyarrow as pa

from roadgraph.errors import RoadgraphError
from roadgraph.pipeline.store.runs import Run


class Results:
    """The tables and figures of one run."""

    def __init__(self, run: Run) -> None:
        self.run = run

    @property
    def table_names(self) -> list[str]:
        return sorted({name for stage in self.run.stages.values() for name in stage.table_names()})

    @property
    def facts(self) -> dict[str, dict[str, Any]]:
        """Each stage's counts and scores."""
        return {name: stage.facts for name, stage in self.run.stages.items()}

    def table(self, name: str) -> pa.Table:
        """Return a result table. One that several stages add to, such as `rejects`, comes as one."""
        parts = [stage.table(name) for stage in self.run.stages.values() if name in stage.table_names()]
        if not parts:
            raise RoadgraphError(f"This run has no table '{name}'. It has: {', '.join(self.table_names)}.")
        return pa.concat_tables(parts)

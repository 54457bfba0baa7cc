"""What a running stage works with."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from roadgraph.config import Config
from roadgraph.pipeline.cluster import Cluster
from roadgraph.pipeline.store.files import StageOutput, StoredFile, Writer
from roadgraph.pipeline.store.runs import Run

Item = TypeVar("Item")
Result = TypeVar("Result")
LARGEST_GROUP = 48


@dataclass
class Context:
    config: Config
    cluster: Cluster
    upstream: Mapping[str, StageOutput]
    """The outputs of the stages that this one needs."""
    out: Writer
    """For files that the driver writes."""
    previous: Run | None = None
    """The published run, for warm starts and incremental work."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Counts and scores for the manifest, as plain JSON values. `facts["summary"]` is the line that users see."""

    def map(self, task: Callable[[Writer, Item], Result], items: Iterable[Item], label: str = "") -> list[Result]:
        """Call `task(out, item)` in one Spark task for each item, and keep the files of the attempts that won."""
        outcomes = self.cluster.map(partial(_attempt, task, self.out.root, self.out.folder), items, label)
        for _, files in outcomes:
            self.out.files.update(files)
        return [result for result, _ in outcomes]

    def groups(self, items: Sequence[Item]) -> list[list[Item]]:
        """Split `items` into runs, about one for each core, for tasks whose set-up costs more than one item."""
        count = min(len(items), max(self.cluster.slots, len(items) // LARGEST_GROUP))
        return [list(items[len(items) * group // count : len(items) * (group + 1) // count]) for group in range(count)]

    def written(self) -> StageOutput:
        """Return what the stage has written so far, for a further round of tasks to read."""
        return StageOutput(self.out.root, dict(self.out.files))

    def discard(self, prefix: str) -> None:
        """Forget the working files whose names start with `prefix`. They are deleted when the stage ends."""
        for name in [name for name in self.out.files if name.removeprefix("_data/").startswith(prefix)]:
            del self.out.files[name]


def _attempt(
    task: Callable[[Writer, Item], Result], root: str, folder: str, item: Item
) -> tuple[Result, dict[str, StoredFile]]:
    out = Writer(root, folder)
    return task(out, item), out.files

"""The published tables at a path that never changes, for readers that know nothing of runs.

On a disk, each run's `tables` folder holds hard links to its files, and `published` is a symbolic link to one such
folder. On any storage, the pointer lists each table's files.
"""

from __future__ import annotations

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from roadgraph.pipeline.progress import log

if TYPE_CHECKING:
    from roadgraph.pipeline.store.runs import Run

LINK, FOLDER = "published", "tables"


def index(run: Run) -> dict[str, Any]:
    """Return the files of each table and document, relative to the store."""
    tables, documents = defaultdict(list), {}
    for output in run.stages.values():
        for name, file in sorted(output.files.items()):
            group, _, rest = name.partition("/")
            if group == "_documents":
                documents[rest] = file.path
            elif not group.startswith("_"):
                tables[group].append(file.path)
    return {"tables": dict(tables), "documents": documents}


def links(run: Run) -> dict[str, str]:
    """Return the stored file behind each path in the run's view, both relative to the store."""
    listed = index(run)
    names = {
        f"{table}/part-{part:05d}.parquet": path
        for table, paths in listed["tables"].items()
        for part, path in enumerate(paths)
    }
    return {f"runs/{run.run_id}/{FOLDER}/{name}": path for name, path in (names | listed["documents"]).items()}


def link_tables(run: Run) -> bool:
    """Make the links that are missing, and say whether the disk allows them."""
    try:
        for name, stored in links(run).items():
            link, target = Path(run.root, name), Path(run.root, stored)
            if not (link.exists() and link.samefile(target)):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.unlink(missing_ok=True)
                link.hardlink_to(target)
    except OSError as error:
        log.warning("%s/%s is not updated: %s. published.json lists the tables' files.", run.root, LINK, error.strerror)
        return False
    return True


def point_at(run: Run) -> None:
    link, draft = Path(run.root, LINK), Path(run.root, f".{LINK}.link")
    ours = link.is_symlink() and os.readlink(link).startswith("runs/")
    if os.path.lexists(link) and not ours:
        log.warning("%s is not roadgraph's link, so it is not updated. Move it away.", link)
        return
    try:
        draft.unlink(missing_ok=True)
        draft.symlink_to(f"runs/{run.run_id}/{FOLDER}", target_is_directory=True)
        draft.replace(link)
    except OSError as error:
        with suppress(OSError):  # no tables are better than last night's under tonight's name
            link.unlink()
        log.warning("%s cannot be linked: %s. The tables are in %s/%s.", link, error.strerror, run.folder, FOLDER)

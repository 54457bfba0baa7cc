"""Delete, file by file, what we wrote and no kept run needs."""

from collections import Counter
from collections.abc import Collection, Iterator

from roadgraph.pipeline.store import view
from roadgraph.pipeline.store.files import ATTEMPT_FILE, StageOutput
from roadgraph.pipeline.store.records import DRAFT
from roadgraph.pipeline.store.runs import MANIFEST, RUN_ID, RUN_RECORD, Run, RunStore


def expired(runs: list[Run], keep: int) -> list[Run]:
    """Of `runs`, newest first: all but `keep` good and `keep` rejected ones, and the newest backfills of a day."""
    seen: Counter[object] = Counter()
    result = []
    for run in runs:
        is_backfill = run.status == "backfill"
        kind = (run.day, frozenset(run.stages)) if is_backfill else run.status
        seen[kind] += 1
        if seen[kind] > (1 if is_backfill else keep):
            result.append(run)
    return result


def sweep(store: RunStore, remove: Collection[str] = ()) -> None:
    """Delete the runs in `remove`, never the published one, and the litter of failed attempts.

    The newest output of each stage stays even if no run lists it, so that an interrupted run can resume.
    """
    store.confirm_hold()
    published, runs = store.published_id(), store.runs()
    gone = [run for run in runs if run.run_id in remove and run.run_id != published]
    kept = [(name, output) for run in runs if run not in gone for name, output in run.stages.items()]
    present = {
        path for path in store.file_sizes("runs") if path.count("/") > 1 and RUN_ID.fullmatch(path.split("/")[1])
    }
    ours = {path for path in present if ATTEMPT_FILE.fullmatch(path) and path.split("/")[2] != view.FOLDER}
    needed = {file.path for _, output in kept for file in output.files.values()}
    stages_seen, stale_manifests = set(), []
    for path, run_id, stage, output in _manifests(store, present):
        paths = {file.path for file in output.files.values()}
        ours |= paths
        listed = any(name == stage and output.files == other.files for name, other in kept)
        if listed or (stage not in stages_seen and run_id not in remove):
            needed |= paths
        else:
            stale_manifests.append(path)
        stages_seen.add(stage)
    # Records go before their files, so that a crash midway leaves no record that promises what is gone.
    doomed = [path for run in gone for path in (*view.links(run), f"runs/{run.run_id}/{RUN_RECORD}")]
    store.delete([*doomed, *stale_manifests, *sorted(ours - needed)], present)
    drafts = [entry.base_name for entry in store.entries("", recursive=False) if DRAFT.fullmatch(entry.base_name)]
    store.delete(drafts, set(drafts))


def _manifests(store: RunStore, present: set[str]) -> Iterator[tuple[str, str, str, StageOutput]]:
    for path in sorted(present, reverse=True):
        match path.split("/"):
            case [_, run_id, stage, name] if name == MANIFEST:
                for output in store.outputs(stage, [run_id]):
                    yield path, run_id, stage, output

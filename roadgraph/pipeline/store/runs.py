"""Runs, their stages' manifests, and the pointer to the published run."""

from __future__ import annotations

import json
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from pyarrow import fs

from roadgraph.errors import StoreError
from roadgraph.locations import open_file, resolve
from roadgraph.pipeline.store.files import StageOutput, StoredFile, write_bytes

FORMAT_VERSION = 1
POINTER = "published.json"


@dataclass(frozen=True)
class Run:
    """A finished run. A stage that it reused still lives in the folder of the run that made it."""

    root: str
    run_id: str
    stages: Mapping[str, StageOutput]
    settings: dict[str, Any]

    def stage(self, name: str) -> StageOutput:
        if name not in self.stages:
            raise StoreError(f"{self.root} holds no '{name}' results. Run that job with --out {self.root} first.")
        return self.stages[name]


class RunStore:
    def __init__(self, root: str) -> None:
        self.filesystem, self.path = resolve(root)
        self.root = root.rstrip("/") if "://" in root else self.path

    @contextmanager
    def writing(self) -> Iterator[str]:
        """Hold the store for one writer, and yield the id of its new run."""
        from filelock import FileLock, Timeout

        try:
            self.filesystem.create_dir(self.path)
            lock = FileLock(f"{self.path}/.lock", blocking=False).acquire()
        except Timeout:
            raise StoreError(f"{self.root}: another run is writing here. Wait for it to end.") from None
        except OSError as error:
            raise StoreError(f"{self.root}: cannot write here: {error}") from None
        with lock:
            yield f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}Z"

    def find_stage(self, name: str, fingerprint: str) -> StageOutput | None:
        """Return the newest intact output with this fingerprint, also from a run that never finished."""
        runs = self.filesystem.get_file_info(fs.FileSelector(f"{self.path}/runs", allow_not_found=True))
        for run_id in sorted((run.base_name for run in runs if not run.is_file), reverse=True):
            manifest = self._read(f"runs/{run_id}/{name}/manifest.json")
            if manifest and manifest["fingerprint"] == fingerprint and (output := self._output(manifest)).is_intact():
                return output
        return None

    def commit_stage(self, folder: str, output: StageOutput) -> None:
        """Delete the files of losing attempts, then write the manifest that makes the stage count."""
        kept = {f"{self.path}/{file.path}" for file in output.files.values()}
        selector = fs.FileSelector(f"{self.path}/{folder}", recursive=True, allow_not_found=True)
        for entry in self.filesystem.get_file_info(selector):
            if entry.is_file and entry.path not in kept:
                self.filesystem.delete_file(entry.path)
        self._write(f"{folder}/manifest.json", _manifest(output))

    def publish(self, run: Run) -> None:
        stages = {name: _manifest(output) for name, output in run.stages.items()}
        self._write(f"runs/{run.run_id}/run.json", {"settings": run.settings, "stages": stages})
        self._write(POINTER, {"run_id": run.run_id})

    def published(self) -> Run | None:
        pointer = self._read(POINTER)
        record = pointer and self._read(f"runs/{pointer['run_id']}/run.json")
        if not pointer or not record:
            return None
        stages = {name: self._output(manifest) for name, manifest in record["stages"].items()}
        return Run(self.root, pointer["run_id"], stages, record["settings"])

    def open(self) -> Run:
        if run := self.published():
            return run
        raise StoreError(f"{self.root} holds no finished run. Give the folder that a job's --out named.")

    def _output(self, manifest: dict[str, Any]) -> StageOutput:
        files = {name: StoredFile(**file) for name, file in manifest["files"].items()}
        return StageOutput(self.root, files, manifest["facts"], manifest["fingerprint"], manifest["seconds"])

    def _read(self, relative: str) -> dict[str, Any] | None:
        try:
            with open_file(f"{self.root}/{relative}") as file:
                record = json.loads(file.read())
        except (FileNotFoundError, NotADirectoryError):
            return None
        if record["format_version"] > FORMAT_VERSION:
            raise StoreError(f"{self.root} was written by a newer roadgraph. Upgrade to open it.")
        return record

    def _write(self, relative: str, record: dict[str, Any]) -> None:
        draft = f"{relative}.{secrets.token_hex(4)}.tmp"
        write_bytes(f"{self.root}/{draft}", json.dumps({"format_version": FORMAT_VERSION, **record}).encode())
        self.filesystem.move(f"{self.path}/{draft}", f"{self.path}/{relative}")


def _manifest(output: StageOutput) -> dict[str, Any]:
    files = {name: file._asdict() for name, file in output.files.items()}
    return {"fingerprint": output.fingerprint, "seconds": output.seconds, "facts": output.facts, "files": files}

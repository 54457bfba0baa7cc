"""What a run did, for schedulers: `last_run.json` in the store, and `roadgraph run --json`."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from roadgraph.errors import RoadgraphError

FILE = "last_run.json"


@dataclass
class Summary:
    status: Literal["published", "unchanged", "backfill", "rejected", "failed"] = "failed"
    exit_code: int = 0
    error: str | None = None
    run_id: str | None = None
    published_run_id: str | None = None
    report: str | None = None
    started: str = field(default_factory=lambda: datetime.now(UTC).isoformat())
    seconds: float = 0.0
    stages: dict[str, dict[str, Any]] = field(default_factory=dict)
    dropped: dict[str, dict[str, Any]] = field(default_factory=dict)
    checks: list[dict[str, Any]] = field(default_factory=list)

    def end(self, error: BaseException | None = None) -> None:
        self.seconds = round((datetime.now(UTC) - datetime.fromisoformat(self.started)).total_seconds(), 3)
        if isinstance(error, RoadgraphError):
            self.exit_code, self.error = error.exit_code, str(error)
        elif error:  # its text may hold anything, a secret too
            self.exit_code, self.error = 1, f"{type(error).__name__}; see the driver's log."

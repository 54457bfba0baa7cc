"""The `[nightly]` section."""

from pydantic import Field

from roadgraph.config.base import Section


class NightlySettings(Section):
    """Checks before publishing, retention and the audit."""

    checks: bool = True
    """Compare a run with the published one, where their settings and seed are equal, before publishing it."""
    min_volume: float = Field(default=0.5, ge=0, le=1)
    """An input may shrink to this share of the published run's."""
    max_match_drop: float = Field(default=0.1, ge=0, le=1)
    """How far the share of matched trips may fall."""
    min_cosine: float = Field(default=0.7, ge=-1, le=1)
    """The least median centred cosine between a segment's vector and its published one."""
    max_error_ratio: float = Field(default=1.5, ge=1)
    """A model's test error may grow, or its precision shrink, by this factor."""
    keep_runs: int = Field(default=7, ge=2)
    """Good runs that are kept for rolling back. As many rejected ones are kept, and every backfilled day."""
    lease_s: float = Field(default=60, ge=1)
    """On remote storage, a run that is silent for this long counts as dead."""
    audit: bool = False
    """Let `roadgraph run` do the audit too. It needs GraphFrames' JVM package."""

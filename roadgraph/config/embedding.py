"""The `[partition]`, `[walks]` and `[embedding]` sections."""

from typing import Literal, Self

from pydantic import Field, model_validator

from roadgraph.config.base import Section


class PartitionSettings(Section):
    """How the network is cut into tasks."""

    max_segments: int = Field(default=50_000, ge=1)
    """No partition is larger."""
    patch_hops: int = Field(default=12, ge=1, le=64)
    """How far beyond its partition a task can walk before it hands the walker over."""


class WalkSettings(Section):
    """The random walks that the vectors are trained on."""

    method: Literal["multiview", "tralink", "deepwalk", "node2vec", "trips"] = "multiview"
    """`tralink` needs a traffic state, and `trips` needs GPS or routes."""
    count: int = Field(default=10, ge=1, le=1000)
    """Walks from each segment."""
    length: int = Field(default=30, ge=2, le=1000)
    """Segments in a walk."""
    eta: float = Field(default=0.35, ge=0, le=1)
    """Multiview: the weight of topology against mobility."""
    p: float | None = Field(default=None, gt=0)
    """Multiview: damps outward steps in the topology view (default 8). node2vec, tralink: damps the step back (1)."""
    q: float | None = Field(default=None, gt=0)
    """Multiview: damps the step back (default 3). node2vec (1), tralink (0.25): damps outward steps."""
    r: float = Field(default=1, ge=1)
    """Multiview: damps steps to a neighbour of the previous segment."""
    prior: float = Field(default=5, gt=0)
    """Multiview: imaginary trips spread evenly over each segment's legal turns."""
    attributes: float = Field(default=1, ge=0, le=10)
    """Multiview with trips: the weight of busy roads' heading and speed limit in the vectors. 0 is the paper's."""
    keep: bool = False
    """Also store the walks as a table."""

    @model_validator(mode="after")
    def _multiview_weights_are_shares(self) -> Self:
        if self.method == "multiview" and min(self.p or 1, self.q or 1) < 1:
            raise ValueError("multiview needs p and q of at least 1; smaller values are for method = 'node2vec'")
        return self


class EmbeddingSettings(Section):
    """Skip-gram with negative sampling."""

    dimensions: int = Field(default=32, ge=2, le=512)
    """Numbers in a vector."""
    window: int = Field(default=5, ge=1, le=50)
    """Segments on each side that count as context."""
    negatives: int = Field(default=5, ge=1, le=50)
    """Negative samples for each window."""
    trainer: Literal["kernel", "gensim"] = "kernel"
    """`kernel` trains on the executors. `gensim`, the reference, trains on the driver from all the walks."""

"""The `[critical]` section."""

from typing import Annotated, Any, Literal, get_args

from pydantic import Field, field_validator

from roadgraph.config.base import Section

Method = Literal["impact", "tralink", "flow", "dci", "deepwalk", "node2vec", "betweenness"]
EMBEDDING_METHODS = ("tralink", "deepwalk", "node2vec")
EXACT_SEGMENTS = 8000
LARGE_SEGMENTS = 200_000
Trials = Annotated[tuple[Annotated[float, Field(gt=0)], ...], Field(min_length=1)]


class CriticalSettings(Section):
    """Critical links and closures."""

    slots: tuple[str, ...] = ()
    """Names of slots, or times of day such as `"8:30"`. By default: the morning peak, midday and the evening peak."""
    methods: tuple[Method, ...] = Field(default=("impact",), min_length=1)
    """The rankings to make."""
    compare: bool = False
    """Make every ranking, and score them all in the table `critical_comparison`."""
    top: int | None = Field(default=None, ge=0, le=10_000)
    """So many of the first method's top links also get their loss when each closes alone. By default 100, and 25
    beyond 200,000 segments."""
    sources: int | None = Field(default=None, ge=30)
    """Junctions that efficiency is sampled from. By default all of them up to 8,000 segments, which is exact, and
    beyond that 30 million divided by the segments, but at least 80. Closures take four times as many."""
    cells: int | None = Field(default=None, ge=10, le=10_000)
    """`impact` searches a sketch of at most so many cells, and needs 16 bytes for each pair of them. By default
    2,500, and 1,500 beyond 200,000 segments."""
    detour_m: float = Field(default=2000, gt=0)
    """Closures: how far before and behind a closure a trip may leave its route."""
    alpha: float = Field(default=0.5, gt=0)
    """TraLink2vec: the weight of the street layout. `walks.method = "tralink"` uses it too, and `beta`."""
    beta: float = Field(default=1, ge=0)
    """TraLink2vec: the weight of flow and speed."""
    p: float = Field(default=1, gt=0)
    """TraLink2vec and node2vec: damps the step back."""
    q: float = Field(default=0.25, gt=0)
    """TraLink2vec and node2vec: damps outward steps."""
    tune: dict[Literal["alpha", "beta", "p", "q"], Trials] = Field(default_factory=dict)
    """TraLink2vec: values to try, such as `{ q = [0.25, 1, 4] }`. Each slot keeps the combination with the highest
    Calinski-Harabasz index."""
    walk_count: int = Field(default=10, ge=1, le=1000)
    """Walks from each segment, for the methods that train vectors."""
    walk_length: int = Field(default=50, ge=2, le=1000)
    """Segments in each of those walks."""
    dimensions: int = Field(default=3, ge=2, le=512)
    """Numbers in each of those vectors."""
    window: int = Field(default=5, ge=1, le=50)
    """Segments on each side that count as context."""

    @field_validator("slots", "methods", mode="before")
    @classmethod
    def _accept_plain_text(cls, value: Any) -> Any:
        return [part.strip() for part in value.split(",")] if isinstance(value, str) else value

    @property
    def all_methods(self) -> list[str]:
        return list(dict.fromkeys(self.methods + (get_args(Method) if self.compare else ())))

    def sources_for(self, segments: int) -> int:
        return self.sources or (segments if segments <= EXACT_SEGMENTS else max(30_000_000 // segments, 80))

    def top_for(self, segments: int) -> int:
        return self.top if self.top is not None else 100 if segments <= LARGE_SEGMENTS else 25

    def cells_for(self, segments: int) -> int:
        return self.cells or (2500 if segments <= LARGE_SEGMENTS else 1500)

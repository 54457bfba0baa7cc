"""The inputs that a config may name."""

from roadgraph.config.base import Section
from roadgraph.config.network import NetworkSource
from roadgraph.config.sources import GpsSource, Source


class Inputs(Section):
    """A run does every job whose inputs are named here."""

    network: NetworkSource | None = None
    """The street network."""
    gps: GpsSource | None = None
    """GPS fixes, by trip or by vehicle."""
    routes: Source | None = None
    """Trips that are already matched to segments, instead of `gps`."""
    state: Source | None = None
    """Flow and speed by segment, instead of deriving them from trips."""
    counts: Source | None = None
    """Time series of count stations."""
    stations: Source | None = None
    """Coordinates of the count stations, where `counts` has none."""
    snapshots: Source | None = None
    """The edges of a network, period by period."""
    nodes: Source | None = None
    """Coordinates of the nodes in `snapshots`."""
    cases: Source | None = None
    """Past incidents with their responses."""
    closures: Source | None = None
    """What-if scenarios, one closed segment a row."""

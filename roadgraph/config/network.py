"""How to read the street network."""

from typing import Literal

from pydantic import Field

from roadgraph.config.sources import Source

Direction = Literal["forward", "backward", "both", "closed"]


class NetworkSource(Source):
    """The street network."""

    crs: str | int | None = None
    """The coordinate system, such as `EPSG:3735`, where the file names none or a wrong one."""
    swap_xy: bool = False
    """Whether the file gives latitude, or northing, first."""
    layer: str | None = None
    """The layer of a GeoPackage or a zip. Needed only where several hold lines."""
    nodes_path: str | None = None
    """A table or point layer with the nodes' coordinates, for links that have no geometry."""
    node_columns: dict[str, str] = Field(default_factory=dict)
    """`node_id`, and `lon` and `lat` or `geometry`, each with the name that the node table uses."""
    two_way: bool = False
    """Whether a row is a two-way street, in a file with no column that says so."""
    oneway_values: dict[str, Direction] = Field(default_factory=dict)
    """Codes of the `oneway` column, each with the direction that it opens. Ordinary codes need no entry."""
    junctions: Literal["ends", "vertices"] | None = None
    """Where lines with no node ids meet: at their ends, or at any vertex that they share. By default at their ends,
    unless their only ids are those of OpenStreetMap ways."""
    snap_m: float = Field(default=0.05, ge=0, le=20)
    """Line ends this close together are one junction, where there are no node ids."""
    road_classes: list[str] | None = None
    """The `highway` values to read from an OpenStreetMap file. By default, all that cars use."""
    split_m: float | None = Field(default=None, ge=1)
    """Cuts each longer segment into equal pieces of at most this length."""

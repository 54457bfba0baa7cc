"""The layer of streets, or of nodes, in a Shapefile, GeoPackage, GeoJSON or FlatGeobuf file, or in a zip of them."""

from pathlib import PurePosixPath

import pyarrow as pa
import pyogrio

from roadgraph.errors import InputError
from roadgraph.network.geoparquet import geometry_column
from roadgraph.readers.formats.layers import read_layer
from roadgraph.readers.formats.packing import local_copy, suffix_of
from roadgraph.readers.network.files import layers_in_zip


def read_features(location: str, name: str | None, kind: str) -> tuple[pa.Table, str | None]:
    """Return a layer's rows and its CRS. With no `name`, that is the one layer whose geometry is of `kind`."""
    members = layers_in_zip(location) if suffix_of(location) == ".zip" else [None]
    layers: dict[str, tuple[str | None, str]] = {}
    with local_copy(location) as path:
        for member in members:
            try:
                found = pyogrio.list_layers(f"/vsizip/{path}/{member}" if member else path)
            except pyogrio.errors.DataSourceError as error:
                raise InputError(f"{location}: not a whole, valid GIS file: {str(error).split(';')[0]}") from None
            for layer, shape in found:
                layers[str(PurePosixPath(member or "", layer)) if layer in layers else layer] = member, shape
    chosen = _choose(location, {layer: shape for layer, (_, shape) in layers.items() if shape}, name, kind)
    table = read_layer(location, chosen.rpartition("/")[2], layers[chosen][0]).cells
    return table, geometry_column(table.schema)[1]


def _choose(location: str, shapes: dict[str, str], name: str | None, kind: str) -> str:
    fitting = [layer for layer, shape in shapes.items() if kind in shape]
    fitting = [name] if name else fitting or [layer for layer, shape in shapes.items() if shape == "Unknown"]
    if len(fitting) == 1 and fitting[0] in shapes:
        return fitting[0]
    found = ", ".join(f"'{layer}' ({shape})" for layer, shape in sorted(shapes.items())) or "none"
    problem = f"no layer '{name}'" if name else f"{'several layers' if fitting else 'no layer'} of {kind.lower()}s"
    advice = ' Name one with layer = "..." under [input.network].' if fitting else ""
    raise InputError(f"{location}: {problem}. Its layers: {found}.{advice}")

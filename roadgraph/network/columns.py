"""Arrow columns to and from NumPy. pyarrow's own conversions import pandas, which costs more than a city's build."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from roadgraph.arrays import BoolArray

Column = pa.Array | pa.ChunkedArray


def chunks_of(column: Column) -> list[pa.Array]:
    """Return the chunks that hold rows."""
    return [chunk for chunk in (column.chunks if isinstance(column, pa.ChunkedArray) else [column]) if len(chunk)]


def to_arrow(values: NDArray[Any]) -> pa.Array:
    """Wrap numbers or booleans."""
    data = np.packbits(values, bitorder="little") if values.dtype == np.bool_ else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(data)])


def to_numpy(column: Column, dtype: type[np.generic], null: float = 0) -> NDArray[Any]:
    """Copy numbers into a new array, with `null` where the column has none."""
    parts = [np.empty(0, dtype)]
    for chunk in chunks_of(column.cast(pa.from_numpy_dtype(dtype), safe=False)):
        parts.append(np.from_dlpack(chunk.fill_null(to_arrow(np.array([null], dtype))[0])))
    return np.concatenate(parts)


def to_mask(column: Column) -> BoolArray:
    """Copy booleans into a new array, with false where the column has none."""
    return to_numpy(column, np.uint8).view(np.bool_)

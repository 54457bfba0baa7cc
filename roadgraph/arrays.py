"""Array type names, and the decorator that every compiled kernel uses."""

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from roadgraph.version import code_version

BoolArray = NDArray[np.bool_]
Int32Array = NDArray[np.int32]
Int64Array = NDArray[np.int64]
UInt32Array = NDArray[np.uint32]
UInt64Array = NDArray[np.uint64]
Float32Array = NDArray[np.float32]
Float64Array = NDArray[np.float64]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **options: Any) -> Function:
    """Compile `function` on first call, without the GIL, and cache it on disk where a cache can be written."""
    options = {"nogil": True, "error_model": "numpy", **options}
    # numba names a cache after the function, and checks it against that file only. With the version in the name, an
    # upgrade cannot leave a kernel that runs an old copy of one from another file.
    function.__qualname__ += f"_{code_version()}"
    try:
        # For code in an archive, numba finds out only at the first call that it cannot write its cache.
        return cast(Function, numba.njit(cache=os.path.isfile(function.__code__.co_filename), **options)(function))
    except RuntimeError:  # a read-only install and home
        return cast(Function, numba.njit(**options)(function))


def inline_kernel(function: Function) -> Function:
    """A kernel that is inlined into its callers, which spares the reference counting of its array arguments."""
    return kernel(function, inline="always")


def load_compiler() -> None:
    """Do now the set-up that numba would do at the first call of a kernel."""
    numba.core.registry.cpu_target.target_context.refresh()


def offsets_of(counts: NDArray[Any]) -> Int64Array:
    """Return where each group starts in a flat array, and where the last one ends, given the groups' sizes."""
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets

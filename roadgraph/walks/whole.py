"""Whole walks, put together from the stretches that different patches walked."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from roadgraph.arrays import Int32Array, offsets_of
from roadgraph.network.columns import to_arrow
from roadgraph.walks.walkers import Stretch

NOTHING = -1
WALKS = pa.schema([("segment_id", pa.string()), ("repeat", pa.int32()), ("segments", pa.list_(pa.string()))])


def stretch_records(stretch: Stretch, members: Int32Array) -> NDArray[np.void]:
    """Return a record for each walk, with its tokens in the network's numbers and NOTHING in the other columns."""
    columns = np.arange(stretch.tokens.shape[1])
    walked = (columns >= stretch.first[:, None]) & (columns <= stretch.last[:, None])
    records = np.empty(len(walked), [("origin", "i4"), ("repeat", "i4"), ("tokens", "i4", len(columns))])
    records["origin"], records["repeat"] = stretch.origin, stretch.repeat
    records["tokens"] = np.where(walked, members.take(stretch.tokens, mode="clip"), NOTHING)
    return records


def join_stretches(records: NDArray[np.void]) -> dict[str, np.ndarray]:
    """Return the `tokens`, `offsets` and `repeat` of the whole walks, ordered by start and then by repeat."""
    records = records[np.lexsort((records["repeat"], records["origin"]))]
    new_walk = (np.diff(records["origin"], prepend=-1) != 0) | (np.diff(records["repeat"], prepend=-1) != 0)
    tokens = records["tokens"][new_walk]
    np.maximum.at(tokens, (np.cumsum(new_walk) - 1)[~new_walk], records["tokens"][~new_walk])
    walked = tokens != NOTHING
    return {"tokens": tokens[walked], "offsets": offsets_of(walked.sum(axis=1)), "repeat": records["repeat"][new_walk]}


def walks_table(walks: dict[str, np.ndarray], segment_ids: pa.Array, first: int, rows: int) -> pa.Table:
    """Return up to `rows` of the walks, from row `first`, with the users' ids."""
    offsets = walks["offsets"][first : first + rows + 1]
    steps = segment_ids.take(to_arrow(walks["tokens"][offsets[0] : offsets[-1]]))
    bounds = to_arrow((offsets - offsets[0]).astype(np.int32))
    repeat = to_arrow(walks["repeat"][first : first + rows])
    return pa.Table.from_arrays(
        [steps.take(bounds[:-1]), repeat, pa.ListArray.from_arrays(bounds, steps)], schema=WALKS
    )

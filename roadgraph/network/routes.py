"""Trips as runs of segment numbers."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from roadgraph.arrays import Float32Array, Float64Array, Int32Array, Int64Array
from roadgraph.network.model import Graph, find_edges


@dataclass(frozen=True)
class Routes:
    """Unbroken pieces of trips. Piece `i` has the rows `offsets[i]:offsets[i + 1]`; a trip's pieces are adjacent."""

    trip_id: pa.Array
    """One for each piece."""
    offsets: Int64Array
    segment: Int32Array
    distance_m: Float32Array
    """Driven on the segment: less than its length at a piece's ends."""
    enter_time: Float64Array
    """Seconds since the epoch; NaN where unknown, as is `travel_time_s`."""
    travel_time_s: Float32Array

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def turns_taken(self, turns: Graph) -> Int64Array:
        """Return the turn that leaves each row, as a place in `turns.targets`; -1 at a piece's end or if illegal."""
        taken = np.full(len(self.segment), -1, np.int64)
        taken[:-1] = find_edges(turns, self.segment[:-1], self.segment[1:])
        taken[self.offsets[1:] - 1] = -1
        return taken

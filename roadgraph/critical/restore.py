"""Put removed edges back, the most needless first, with the distances between all cells kept up to date."""

from typing import NamedTuple

import numpy as np

from roadgraph.arrays import BoolArray, Float32Array, Float64Array, Int64Array, kernel
from roadgraph.critical.dismantle import cell_totals
from roadgraph.critical.sketch import Sketch
from roadgraph.network.paths import Junctions, Search, forget, grow_tree, new_search


class Restored(NamedTuple):
    edges: Int64Array
    """In the order of their return."""
    gains: Float64Array
    """The efficiency that each brought back."""
    start: float
    """The efficiency before the first."""


def restore(sketch: Sketch, removed: BoolArray, candidates: BoolArray, links: float) -> Restored:
    """Put `candidates` back until the `removed` edges hold no more than so many `links`."""
    graph = sketch.graph
    mass, size = cell_totals(sketch, removed)
    length = np.where(removed, np.inf, sketch.length)
    distance, start = _all_distances(graph, length, sketch.radius, mass, size, new_search(graph))
    surplus = sketch.links[removed].sum() - links
    return Restored(*_restore(sketch, distance, mass, size, np.flatnonzero(candidates), surplus), start)


@kernel
def _all_distances(
    graph: Junctions, length: Float64Array, radius: Float64Array, mass: Float64Array, size: Float64Array, search: Search
) -> tuple[Float32Array, float]:
    """Return [0, from, to] and [1, to, from], and the efficiency. Whole metres add up exactly in 32 bits."""
    distance, total = np.full((2, len(mass), len(mass)), np.inf, np.float32), 0.0
    for root in range(len(mass)):
        count = grow_tree(graph, length, search, root, np.int64(0))
        for cell in search.order[:count]:
            distance[0, root, cell] = distance[1, cell, root] = search.distance[cell]
            total += mass[root] * size[cell] / (radius[root] + search.distance[cell] + radius[cell])
        forget(search, count)
    return distance, total


@kernel
def _restore(
    sketch: Sketch, distance: Float32Array, mass: Float64Array, size: Float64Array, waiting: Int64Array, surplus: float
) -> tuple[Int64Array, Float64Array]:
    """Prices mostly rise as the network heals, so an edge is priced anew only at the front of the queue, or when
    the way round it has changed."""
    tails, heads = sketch.graph.tails, sketch.graph.heads
    price, way_round = np.zeros(len(waiting)), np.zeros(len(waiting), np.float32)
    priced_at = np.full(len(waiting), -1)
    edges, gains, step = np.empty(len(waiting), np.int64), np.empty(len(waiting)), 0
    while surplus > 0 and step < len(waiting):
        place = np.argmin(price)
        edge, fresh = waiting[place], priced_at[place] == step
        gain = _reopen(sketch, distance, mass, size, edge, fresh)
        if not fresh:
            price[place] = gain / _links_freed(sketch, distance, waiting, price, edge)
            priced_at[place], way_round[place] = step, distance[0, tails[edge], heads[edge]]
            continue
        edges[step], gains[step], price[place] = edge, gain, np.inf
        step, surplus = step + 1, surplus - sketch.links[edge]
        for place, other in enumerate(waiting):
            if price[place] < np.inf and distance[0, tails[other], heads[other]] < 0.8 * way_round[place]:
                price[place] = 0
    return edges[:step], gains[:step]


@kernel
def _links_freed(sketch: Sketch, distance: Float32Array, waiting: Int64Array, price: Float64Array, edge: int) -> float:
    """The first edge to return breaks a whole cordon, so it shares its gain with the others, which are cheap then."""
    tails, heads = sketch.graph.tails, sketch.graph.heads
    to_tail, from_head, freed = distance[1, tails[edge]], distance[0, heads[edge]], sketch.links[edge]
    for place, other in enumerate(waiting):
        bypassed = to_tail[tails[other]] + from_head[heads[other]] < np.inf
        if bypassed and other != edge and price[place] < np.inf and distance[0, tails[other], heads[other]] == np.inf:
            freed += SHARE * sketch.links[other]
    return freed


SHARE = 1.0


@kernel
def _reopen(
    sketch: Sketch, distance: Float32Array, mass: Float64Array, size: Float64Array, edge: int, commit: bool
) -> float:
    """Return the efficiency that `edge` brings back, and with `commit` open it."""
    tail, head, radius = sketch.graph.tails[edge], sketch.graph.heads[edge], sketch.radius
    length = np.float32(sketch.length[edge])
    to_tail, to_head, from_tail, from_head = distance[1, tail], distance[1, head], distance[0, tail], distance[0, head]
    # Only a cell that gains a better way to the head, paired with one that the tail reaches sooner, can gain.
    sources, targets = np.empty(len(mass), np.uint32), np.empty(len(mass), np.uint32)
    source_count = target_count = 0
    gain = 0.0
    for cell in range(len(mass)):
        sources[source_count] = targets[target_count] = cell
        source_count += to_tail[cell] + length < to_head[cell]
        target_count += length + from_head[cell] < from_tail[cell]
        gain += sketch.importance[edge] * size[cell] / (radius[head] + from_head[cell] + radius[cell])
        gain += sketch.links[edge] * mass[cell] / (radius[cell] + to_tail[cell] + radius[tail])
    for source in sources[:source_count]:
        if commit or mass[source] > 0:
            row, via, closer = distance[0, source], to_tail[source] + length, 0.0
            for target in targets[:target_count]:
                shorter = via + from_head[target]
                if shorter < row[target]:
                    ends = radius[source] + radius[target]
                    closer += size[target] * (1 / (ends + shorter) - 1 / (ends + row[target]))
                    if commit:
                        row[target] = distance[1, target, source] = shorter
            gain += mass[source] * closer
    if commit:
        mass[head] += sketch.importance[edge]
        size[tail] += sketch.links[edge]
    return gain

"""Put removed edges back, the most needless first, with the distances between all cells kept up to date."""

from functools import partial
from itertools import pairwise

import numpy as np
from numba import boolean, int64

from roadgraph.arrays import BoolArray, Float32Array, Float64Array, Int64Array, UInt32Array, kernel
from roadgraph.critical.dismantle import cell_totals
from roadgraph.critical.sketch import Sketch
from roadgraph.network.paths import Junctions, Search, forget, grow_tree, new_search

EXACT_PAIRS = 4000
PRICED_SOURCES = 16
SLACK = 1.1  # an edge may return when it is this close to the cheapest, which spares most of the pricing
CORDON_SHARES = (0.5, 0.25, 1.0)  # how far a cordon's other links count when one of them is priced
FORKS = (240, 80)  # with so many edges to go, every share is tried: a greedy choice can spoil the top of the ranking


def restore(sketch: Sketch, removed: BoolArray) -> tuple[Int64Array, Float64Array, float]:
    """Return the `removed` edges, the last to return first, the efficiency that each brings back, and the rest."""
    graph = sketch.graph
    mass, size = cell_totals(sketch, removed)
    length = np.where(removed, np.inf, sketch.length)
    distance, rest = _all_distances(graph, length, sketch.radius, mass, size, new_search(graph))
    edges, gains = np.flatnonzero(removed), np.zeros(removed.sum())
    _restore(sketch, distance, mass, size, edges, gains, CORDON_SHARES[0], FORKS[0])
    for fork, next_fork in pairwise((*FORKS, 0)):
        tries = [(edges[:fork].copy(), gains[:fork].copy()) for _ in CORDON_SHARES]
        for share, attempt in zip(CORDON_SHARES, tries, strict=True):
            _restore(sketch, distance.copy(), mass.copy(), size.copy(), *attempt, share, 0)
        if fork < FORKS[0]:
            tries.append((edges[:fork], gains[:fork]))
        edges[:fork], gains[:fork] = max(tries, key=lambda attempt: _early_loss(sketch, *attempt))
        for edge in edges[next_fork:fork][::-1] if next_fork else ():
            _reopen(sketch, distance, mass, size, edge, True)
    return edges, gains, rest


def _early_loss(sketch: Sketch, edges: Int64Array, gains: Float64Array) -> float:
    """The area under the loss as links go, over the logarithm of their number."""
    gone = np.cumsum(sketch.links[edges])
    return float(gains @ np.log(gone[-1:] / gone))


@kernel
def _all_distances(
    graph: Junctions, length: Float64Array, radius: Float64Array, mass: Float64Array, size: Float64Array, search: Search
) -> tuple[Float32Array, float]:
    """Return [0, from, to] and [1, to, from], and the efficiency. Whole metres add up exactly in 32 bits."""
    distance, total = np.full((2, len(mass), len(mass)), np.inf, np.float32), 0.0
    for root in range(len(mass)):
        count = grow_tree(graph, length, search, root, int64(0))
        for cell in search.order[:count]:
            distance[0, root, cell] = distance[1, cell, root] = search.distance[cell]
            total += mass[root] * size[cell] / (radius[root] + search.distance[cell] + radius[cell])
        forget(search, count)
    return distance, total


@kernel
def _restore(
    sketch: Sketch,
    distance: Float32Array,
    mass: Float64Array,
    size: Float64Array,
    waiting: Int64Array,
    gains: Float64Array,
    cordon_share: float,
    keep: int,
) -> None:
    """Reopen all but `keep` of the `waiting` edges, and list them at its end, with their `gains`.

    An edge's price is its gain for each link. Prices mostly rise as the network heals, so one is renewed only at the
    front of the queue, or when the way round its edge has become shorter.
    """
    tails, heads = sketch.graph.tails, sketch.graph.heads
    left = len(waiting)
    price, way_round = np.zeros(left), np.zeros(left, np.float32)
    while left > keep:
        place = _cheapest(price, left)
        edge = waiting[place]
        way_round[place], links = distance[0, tails[edge], heads[edge]], sketch.links[edge]
        if way_round[place] == np.inf:
            links += cordon_share * (_cordon_links(sketch, distance, waiting[:left], edge) - links)
        price[place] = _reopen(sketch, distance, mass, size, edge, boolean(False)) / links
        if price[place] > SLACK * price[_cheapest(price, left)]:
            continue
        left -= 1
        waiting[place], price[place], way_round[place] = waiting[left], price[left], way_round[left]
        waiting[left], gains[left] = edge, _reopen(sketch, distance, mass, size, edge, boolean(True))
        to_tail, from_head = distance[1, tails[edge]], distance[0, heads[edge]]
        for place in range(left):
            if to_tail[tails[waiting[place]]] + from_head[heads[waiting[place]]] < 0.7 * way_round[place]:
                price[place] = 0


@kernel
def _cheapest(price: Float64Array, count: int) -> int:
    best, lowest = 0, price[0]
    for place in range(count):
        if price[place] < lowest:
            best, lowest = place, price[place]
    return best


@kernel
def _cordon_links(sketch: Sketch, distance: Float32Array, waiting: Int64Array, edge: int) -> float:
    """Count the links of the cordon that `edge` would break. They share its gain: once it is open, they are cheap."""
    tails, heads = sketch.graph.tails, sketch.graph.heads
    to_tail, from_head, links = distance[1, tails[edge]], distance[0, heads[edge]], 0.0
    for other in waiting:
        if to_tail[tails[other]] + from_head[heads[other]] < np.inf == distance[0, tails[other], heads[other]]:
            links += sketch.links[other]
    return links


@kernel
def _reopen(
    sketch: Sketch, distance: Float32Array, mass: Float64Array, size: Float64Array, edge: int, commit: bool
) -> float:
    """Return the efficiency that `edge` brings back. With `commit`, open it; without, a sample of sources will do."""
    tail, head, radius = sketch.graph.tails[edge], sketch.graph.heads[edge], sketch.radius
    length = np.float32(sketch.length[edge])
    to_tail, to_head, from_tail, from_head = distance[1, tail], distance[1, head], distance[0, tail], distance[0, head]
    gain = sketch.importance[edge] * _nearness(size, radius, from_head, radius[head])
    gain += sketch.links[edge] * _nearness(mass, radius, to_tail, radius[tail])
    # Only a cell that gains a better way to the head, paired with one that the tail reaches sooner, can gain.
    sources, targets = _brought_closer(to_tail, length, to_head), _brought_closer(from_head, length, from_tail)
    stride = 0.0
    if not commit and len(sources) * len(targets) > EXACT_PAIRS:
        for source in sources:
            stride += mass[source] / (radius[source] + to_tail[source]) / PRICED_SOURCES
    due = stride / 2
    for source in sources:
        weight = mass[source]
        if stride:
            share = mass[source] / (radius[source] + to_tail[source])
            draws = np.ceil((share - due) / stride)
            due += draws * stride - share
            weight *= draws * stride / share if draws else 0.0
        if commit or weight > 0:
            row, via, closer = distance[0, source], to_tail[source] + length, 0.0
            for target in targets:
                shorter = via + from_head[target]
                if shorter < row[target]:
                    ends = radius[source] + radius[target]
                    closer += size[target] * (1 / (ends + shorter) - 1 / (ends + row[target]))
                    if commit:
                        row[target] = distance[1, target, source] = shorter
            gain += weight * closer
    if commit:
        mass[head] += sketch.importance[edge]
        size[tail] += sketch.links[edge]
    return gain


@partial(kernel, fastmath={"reassoc"})
def _nearness(amount: Float64Array, radius: Float64Array, distance: Float32Array, own_radius: float) -> float:
    total = 0.0
    for cell in range(len(amount)):
        total += amount[cell] / (own_radius + distance[cell] + radius[cell])
    return total


@kernel
def _brought_closer(beyond: Float32Array, length: np.float32, direct: Float32Array) -> UInt32Array:
    cells, count = np.empty(len(direct), np.uint32), np.uint64(0)
    for cell in range(len(direct)):
        cells[count] = cell
        count += np.uint64(beyond[cell] + length < direct[cell])
    return cells[:count]

"""Find the cases with the highest scores. Bounds prune the index, so the result is that of a full scan."""

import heapq
from typing import NamedTuple

import numpy as np

from roadgraph.arrays import Float32Array, Float64Array, Int32Array, Int64Array, kernel
from roadgraph.cases.index import Index, Tree
from roadgraph.cases.similarity import (
    DAY,
    Boxes,
    Cases,
    Metric,
    bound_similarity,
    compare,
    spread_terms,
    term_table,
    weighted_means,
)

BLOCK = 128  # cases compared at once
SLACK = 1e-5  # of similarity; covers the rounding of float32 values


class Neighbours(NamedTuple):
    """[queries, count], the best first and the later case first in a tie. Spare places hold case -1."""

    case: Int32Array
    score: Float64Array
    similarity: Float64Array


class Favour(NamedTuple):
    """What feedback adds to the score of each row, and the most that it adds in each node."""

    by_row: Float64Array
    by_node: Float64Array


def search(metric: Metric, index: Index, favour: Favour, queries: Cases, visible: Int64Array, count: int) -> Neighbours:
    """Return each query's best `count` among the first `visible[query]` cases."""
    shape = (len(queries.values), count)
    found = Neighbours(np.empty(shape, np.int32), np.empty(shape), np.empty(shape))
    local, bounds = np.empty((len(metric.rules), BLOCK), np.float32), np.empty(len(index.tree.first))
    scratch = (term_table(index.rows, queries), local, np.empty((2, BLOCK)), bounds)
    _search(metric, float(metric.weights.sum()), *index, index.tree.clustered, favour, queries, visible, scratch, found)
    return found


@kernel
def _search(
    metric: Metric,
    sharpness: float,
    rows: Cases,
    tree: Tree,
    boxes: Boxes,
    clustered: int,
    favour: Favour,
    queries: Cases,
    visible: Int64Array,
    scratch: tuple[Float32Array, Float32Array, Float64Array, Float64Array],
    found: Neighbours,
) -> None:
    dense, local, means, bounds = scratch
    count = found.case.shape[1]
    for query in range(len(visible)):
        wanted = queries.values[query]
        spread_terms(queries, query, dense, 1.0)
        best = [(-np.inf, -1, 0.0) for _ in range(count)]  # a heap of (score, case, similarity), the worst on top
        waiting = [(-np.inf, -1, 0.0)]  # a heap of (-bound, node), where -1 is the root; one type compiles once
        first, last = clustered, len(tree.members)  # the rows still to compare
        leaf = leaves_end = 0  # the micro-clusters still to visit; in their stored order they are read fastest
        while first < last or leaf < leaves_end or (len(waiting) and -waiting[0][0] >= best[0][0]):
            if first < last:
                start, least = max(first, last - BLOCK), best[0][0]
                compare(metric, rows, start, last, wanted, dense, local)
                weighted_means(metric.weights, local, last - start, means)
                for row in range(start, last):
                    score = sharpness * means[0, row - start] + favour.by_row[row]
                    if score >= least and tree.members[row] < visible[query]:  # spares most cases the logarithm
                        score -= metric.recency * np.log1p(np.float64(abs(rows.values[row, DAY] - wanted[DAY])))
                        if score > least or (score == least and tree.members[row] > best[0][1]):
                            heapq.heapreplace(best, (score, np.int64(tree.members[row]), means[0, row - start]))
                            least = best[0][0]
                last = start
                continue
            if leaf < leaves_end:
                first = tree.first[leaf]
                last = first
                while leaf < leaves_end and bounds[leaf] >= best[0][0]:
                    last = tree.last[leaf]
                    leaf += 1
                leaf += 1
                continue
            node = heapq.heappop(waiting)[1]
            start, end = (tree.first[node], tree.last[node]) if node >= 0 else (tree.levels[0], tree.levels[1])
            bound_similarity(metric, boxes, start, end, queries, query, bounds)
            for child in range(start, end):
                days = max(boxes.low[child, DAY] - wanted[DAY], wanted[DAY] - boxes.high[child, DAY], 0.0)
                bounds[child] = sharpness * (bounds[child] + SLACK) + favour.by_node[child]
                bounds[child] -= metric.recency * np.log1p(days)
                if child < tree.levels[2] and bounds[child] >= best[0][0]:
                    heapq.heappush(waiting, (-bounds[child], child, 0.0))
            if node >= tree.levels[1]:
                leaf, leaves_end = start, end
        for rank in range(count - 1, -1, -1):
            found.score[query, rank], found.case[query, rank], found.similarity[query, rank] = heapq.heappop(best)
        spread_terms(queries, query, dense, 0.0)

"""How well vectors keep the network's shape. It shares no code with roadgraph, and judges the peers too."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse, stats

SAMPLE = 2000


class Judge:
    def __init__(self, from_node, to_node):
        _, nodes = np.unique(np.concatenate([from_node, to_node]), return_inverse=True)
        rows, shape = np.arange(len(from_node)), (len(from_node), nodes.max() + 1)
        starts, ends = (sparse.csr_matrix((np.ones(len(rows), bool), (rows, at)), shape) for at in np.split(nodes, 2))
        follows = (ends @ starts.T).tocoo()
        apart = follows.row != follows.col
        follows = sparse.csr_matrix((follows.data[apart], (follows.row[apart], follows.col[apart])), follows.shape)
        self.adjacency = (follows + follows.T).tocsr()

    def sample(self, among=None, size=SAMPLE):
        connected = np.diff(self.adjacency.indptr) > 0
        candidates = np.flatnonzero(connected if among is None else connected & among)
        return np.random.default_rng(0).permutation(candidates)[:size]

    def recall(self, vectors, among=None):
        """The share of a segment's neighbours among its ten nearest vectors by cosine, over the whole network."""
        vectors, shares = unit(vectors), []
        for batch in np.array_split(self.sample(among), 40):
            for segment, cosines in zip(batch, vectors[batch] @ vectors.T, strict=True):
                cosines[segment] = -2
                # Only what beats the worst neighbour can push a neighbour out of the first ten.
                neighbours = self.adjacency[segment].indices
                rivals = np.flatnonzero(cosines >= cosines[neighbours].min())
                shares.append(np.isin(neighbours, rivals[np.argsort(-cosines[rivals])[:10]]).mean())
        return float(np.mean(shares))

    def hop_correlation(self, vectors):
        """Spearman's correlation between cosine distance and 1 to 8 hops, on one pair for each segment and hop."""
        vectors, random, hops, distances = unit(vectors), np.random.default_rng(0), [], []
        indptr, indices = self.adjacency.indptr, self.adjacency.indices
        for segment in self.sample(size=SAMPLE // 2):
            seen = frontier = {int(segment)}
            for hop in range(1, 9):
                frontier = {n for at in frontier for n in indices[indptr[at] : indptr[at + 1]].tolist()} - seen
                if not frontier:
                    break
                seen = seen | frontier
                hops.append(hop)
                distances.append(1 - vectors[segment] @ vectors[random.choice(sorted(frontier))])
        return float(stats.spearmanr(hops, distances).statistic)

    def at_borders(self, partition):
        """Which segments have a neighbour in another partition."""
        edges = self.adjacency.tocoo()
        return np.bincount(edges.row[partition[edges.row] != partition[edges.col]], minlength=len(partition)) > 0


def unit(vectors):
    vectors = np.asarray(vectors, np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def judge_of(results):
    segments = results.table("segments")
    ends = pa.chunked_array(segments["from_node"].chunks + segments["to_node"].chunks).combine_chunks()
    return Judge(*np.split(ends.dictionary_encode().indices.to_numpy(), 2))


def vectors_of(results):
    """The vectors, in the order of the `segments` table."""
    table = results.table("embeddings")
    rows = pc.index_in(results.table("segments")["segment_id"], table["segment_id"]).to_numpy()
    return table["vector"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)[rows]

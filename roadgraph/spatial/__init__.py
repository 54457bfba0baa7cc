"""The spatial index: an R-tree of partitions over a packed R-tree of each partition's segments."""

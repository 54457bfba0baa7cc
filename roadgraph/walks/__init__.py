"""Second-order random walks that give the same result on any partitioning."""

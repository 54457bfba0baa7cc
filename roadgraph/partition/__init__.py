"""Cutting the network into balanced parts by modularity, and patching each with its surroundings."""

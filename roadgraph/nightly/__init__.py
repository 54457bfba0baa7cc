"""Judging a night's results: the drift of its vectors, and the audit of its network."""

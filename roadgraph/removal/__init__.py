"""Which edges of a changing network will be gone in the next period."""

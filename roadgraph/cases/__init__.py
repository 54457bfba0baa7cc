"""Case retrieval: the past incidents most like a new one, and what was done about them."""

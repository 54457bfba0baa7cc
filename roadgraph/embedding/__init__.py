"""Skip-gram vectors for segments."""

"""Travel times of routes."""

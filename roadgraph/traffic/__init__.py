"""What routes say about the streets: turn counts, flows and speeds."""

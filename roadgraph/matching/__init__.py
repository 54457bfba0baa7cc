"""Map matching: GPS fixes to routes, by a hidden Markov model."""

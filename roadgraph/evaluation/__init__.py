"""What segment vectors are worth, measured on the city at hand."""

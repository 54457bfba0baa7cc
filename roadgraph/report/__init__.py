"""The morning report as one HTML page: what it can hold, and how that is drawn."""

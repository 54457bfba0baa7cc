"""How to read the street network."""

from roadgraph.config.sources import Source


class NetworkSource(Source):
    """The street network."""

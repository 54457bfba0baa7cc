"""Critical links: network efficiency, rankings and what-if closures."""

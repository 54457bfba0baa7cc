"""A seeded, simulated city: streets, trips with their GPS, and the small tables that the other jobs read."""

MARKER, CONFIG = "simulated.json", "roadgraph.toml"
# In the order in which they appear: a folder that has the routes has everything.
RECORDS = ("counts.csv", "snapshots.csv", "nodes.csv", "cases.csv", "closures.csv")
FILES = (*RECORDS, CONFIG, "network.parquet", "gps.parquet", "routes.parquet")

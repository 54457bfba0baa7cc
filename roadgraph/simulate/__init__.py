"""A seeded, simulated city: streets, trips with their GPS, and the small tables that the other jobs read."""

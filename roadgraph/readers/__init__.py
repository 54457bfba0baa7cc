"""Users' files, as they are, to the tables in `schema`."""

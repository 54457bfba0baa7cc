"""File formats to sheets of untyped cells under the file's own column names."""

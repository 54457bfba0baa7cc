"""Cells to values: ids, text, flags, numbers, units and times."""

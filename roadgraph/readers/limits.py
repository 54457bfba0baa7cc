"""Sizes past which an input is refused, each far above real use. docs/inputs.md states them."""

MAX_ROW_BYTES = 16 << 20
MAX_COLUMNS = 50_000
MAX_TRIP_POINTS = 1_000_000
MAX_SHEET_CELLS = 50_000_000

# A compressed file may grow to FREE_BYTES, or to MAX_EXPANSION times its size if that is more.
FREE_BYTES = 64 << 20
MAX_EXPANSION = 200

"""The road network as arrays: directed segments and the legal turns between them."""

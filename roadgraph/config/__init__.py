"""Settings: one module for each section of the TOML file."""

from roadgraph.config.load import load_config
from roadgraph.config.root import Config

__all__ = ["Config", "load_config"]

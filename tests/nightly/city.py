"""Configs for the `city` fixture, and how results are compared."""

from roadgraph.config import load_config

SEVERAL_PARTITIONS = {"partition.max_segments": 200}


def embed_config(city, out):
    inputs = {"network": f"{city}/network.parquet", "gps": f"{city}/gps.parquet"}
    return {"out": str(out), "input": inputs, **SEVERAL_PARTITIONS}


def every_job_config(city, out, settings=None):
    quick = {"tuning.trials": 2, "tuning.max_trees": 10, **(settings or {})}
    return load_config(f"{city}/roadgraph.toml", {"out": str(out), **SEVERAL_PARTITIONS, **quick})


def tables_of(results):
    """As text, in which NaN equals NaN."""
    return {name: repr(results.table(name).to_pydict()) for name in results.table_names}


def differing(results, expected):
    found = tables_of(results)
    return sorted(name for name in found.keys() | expected.keys() if found.get(name) != expected.get(name))

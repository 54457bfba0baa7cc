"""Stores as released versions wrote them. A released archive never changes.

`python -m tests.nightly.formats` writes the archive of the current format, before its first release.
"""

import hashlib

import pyarrow as pa


def answers(results):
    """What users get out of a store: its tables, and an answer from each of its models."""
    ids = results.table("segments")["segment_id"].to_pylist()
    tables = {name: repr(results.table(name).to_pydict()).encode() for name in results.table_names}
    return {
        "tables": {name: hashlib.sha256(text).hexdigest()[:16] for name, text in tables.items()},
        "similar": results.similar(ids[0], 3)["segment_id"].to_pylist(),
        "travel_time_s": round(results.travel_times().route(ids[:1], "2024-03-25T08:00:00Z").predicted_s),
        "case": results.cases().query(pa.table({"cause": ["flooding"], "queue_m": [300]}))["case_id"][0].as_py(),
    }

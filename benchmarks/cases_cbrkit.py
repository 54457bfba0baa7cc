"""cbrkit's side of the cases benchmark. It runs in cbrkit's environment, with a JSON file of cases and of queries."""

import json
import sys
import time
from pathlib import Path

import cbrkit


def main() -> None:
    casebase, queries = (dict(enumerate(json.loads(Path(path).read_text()))) for path in sys.argv[1:])
    # Its cheapest measures: equality for every text, and no time.
    measures = {name: cbrkit.sim.generic.equality() for name in casebase[0]}
    measures |= {name: cbrkit.sim.numbers.linear(max=15) for name in ("lon", "lat")}
    similarity = cbrkit.sim.attribute_value(measures, cbrkit.sim.aggregator("mean"))
    retriever = cbrkit.retrieval.dropout(cbrkit.retrieval.build(similarity), limit=5)
    started = time.perf_counter()
    for query in queries.values():  # faster than apply_queries, which holds every pair at once
        assert len(cbrkit.retrieval.apply_query(casebase, query, retriever).ranking) == 5
    print((time.perf_counter() - started) / len(queries))


if __name__ == "__main__":
    main()

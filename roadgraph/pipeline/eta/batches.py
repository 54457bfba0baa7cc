"""Answering a file batch by batch, with no shuffle: only the routes that a batch's end cuts are answered again."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roadgraph.config.sources import Source
from roadgraph.errors import InputError
from roadgraph.eta.answers import ANSWERS
from roadgraph.network.columns import to_arrow, to_mask, to_numpy
from roadgraph.readers.parts import Part
from roadgraph.readers.queries import ROUTE_COLUMNS, read_queries, trips_at_fault
from roadgraph.readers.tables import Column

Answerer = Callable[[pa.Table], pa.Table]


class Answered(NamedTuple):
    answers: pa.Table | None
    """None where the rows of a trip do not lie together."""
    edges: pa.Table
    """The rows of the batch's first and last trips, which may go on in another batch."""
    rejects: pa.Table


def answer_part(
    source: Source, columns: Sequence[Column], timezone: str, part: Part, answer: Answerer
) -> Iterator[Answered]:
    scattered = False
    for rows, rejects in read_queries(source, columns, timezone, part):
        ids, no_rows = rows["trip_id"], rows.schema.empty_table()
        if scattered or not len(rows):
            yield Answered(None if scattered else ANSWERS.empty_table(), no_rows, rejects)
            continue
        starts = np.append(0, 1 + np.flatnonzero(to_mask(pc.not_equal(ids[1:], ids[:-1]))))
        answers = answer(rows)
        scattered = len(answers) < len(starts)
        first = np.arange(starts[1] if len(starts) > 1 else 0)
        edges = rows.take(to_arrow(np.append(first, np.arange(starts[-1], len(rows)))))
        yield Answered(None if scattered else answers, edges, rejects)


def join_answers(
    batches: Sequence[Answered], source: Source, timezone: str, answer_routes: Answerer | None
) -> pa.Table:
    """Without `answer_routes`, each row was a trip of its own."""
    if not batches:
        raise InputError(f"{source.path}: the input has no data rows.")
    if answer_routes is None:
        answers = pa.concat_tables(batch.answers for batch in batches)
    elif (answers := _rejoin(batches, answer_routes)) is None:
        rows = pa.concat_tables(batch.table for batch in read_queries(source, ROUTE_COLUMNS, timezone, None))
        answers = answer_routes(rows)
    faults = trips_at_fault(source, pa.concat_tables(batch.rejects for batch in batches))
    if not len(answers) and not faults:
        raise InputError(f"{source.path}: the input has no data rows.")
    # A route that has lost a row may look sound, so the row's fault stands for the trip.
    first_faults = dict(reversed([fault for fault in faults if fault[0] is not None]))
    failed = [*reversed(first_faults.items()), *(fault for fault in faults if fault[0] is None)]
    failures = pa.Table.from_pylist([{"trip_id": trip, "error": error} for trip, error in failed], ANSWERS)
    return _overrule(answers, failures)


def _rejoin(batches: Sequence[Answered], answer_routes: Answerer) -> pa.Table | None:
    """Return one answer for each trip, or None if some trip's rows lie apart."""
    if any(batch.answers is None for batch in batches):
        return None
    answers = pa.concat_tables(batch.answers for batch in batches)
    encoded = pc.dictionary_encode(answers["trip_id"]).combine_chunks()
    trip = to_numpy(encoded.indices, np.int64)
    counts = np.bincount(trip)
    repeated = encoded.dictionary.filter(to_arrow(counts > 1))
    at_edges = Counter(name for batch in batches for name in pc.unique(batch.edges["trip_id"]).to_pylist())
    if [at_edges[name] for name in repeated.to_pylist()] != counts[counts > 1].tolist():
        return None
    edges = pa.concat_tables(batch.edges for batch in batches)
    is_first = np.diff(np.maximum.accumulate(trip), prepend=-1) > 0
    whole = answer_routes(edges.filter(pc.is_in(edges["trip_id"], repeated))) if len(repeated) else answers[:0]
    return _overrule(answers.filter(to_arrow(is_first)), whole)


def _overrule(answers: pa.Table, better: pa.Table) -> pa.Table:
    """Put each row of `better` in the place of its trip's answer, or at the end if there is none."""
    if not len(better):
        return answers
    row = to_numpy(pc.index_in(answers["trip_id"], better["trip_id"].combine_chunks()), np.int64, -1)
    rows = np.where(row < 0, np.arange(len(answers)), len(answers) + row)
    unplaced = len(answers) + np.setdiff1d(np.arange(len(better)), row)
    return pa.concat_tables([answers, better]).take(to_arrow(np.append(rows, unplaced)))

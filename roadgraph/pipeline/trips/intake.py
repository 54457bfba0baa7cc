"""The first round of the `routes` stage: users' files to shards, keyed by trip or vehicle."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from roadgraph.config.sources import Source
from roadgraph.pipeline.context import Context
from roadgraph.pipeline.store.files import Writer
from roadgraph.pipeline.trips.shuffle import gather, keys_of, write_shard
from roadgraph.readers.parts import Part
from roadgraph.readers.rejects import Loaded, count_reasons, no_rejects, require_few_rejects

PART_BYTES = 8 << 20
Reader = Callable[[Part], Iterable[Loaded]]


def read_parts(context: Context, parts: Mapping[str, Part], make_reader: Callable[[], Reader]) -> None:
    """Write the hidden tables `NAME` and `NAME-rejects` for each named part."""
    context.map(partial(_read, make_reader), context.groups(list(parts.items())), "reading trips")


def _read(make_reader: Callable[[], Reader], out: Writer, parts: Sequence[tuple[str, Part]]) -> None:
    read = make_reader()
    for name, part in parts:
        rejects = [no_rejects()]
        for number, rows in enumerate(gather(_sound_rows(read(part), rejects))):
            ids = [rows[column] for column in ("trip_id", "vehicle_id") if column in rows.column_names]
            write_shard(out, name, number, rows, keys_of(pc.coalesce(*ids)))
        out.table(f"{name}-rejects", pa.concat_tables(rejects))


def _sound_rows(batches: Iterable[Loaded], rejects: list[pa.Table]) -> Iterator[pa.Table]:
    for batch in batches:
        rejects.append(batch.rejects)
        yield batch.table


def check_intake(context: Context, source: Source, names: Sequence[str]) -> tuple[list[str], int]:
    """Publish the rejects, and stop if there are too many. Return where the shards are, and their rows."""
    written = context.written()
    rows = sum(written.files[f"{name}/{part:05d}"].rows or 0 for name in names for part in written.parts(name))
    rejects = pa.concat_tables(written.table(f"{name}-rejects") for name in names)
    require_few_rejects(source, rows, count_reasons(rejects), rejects)
    context.out.table("rejects", rejects)
    context.facts.update(volume=rows, rejected=len(rejects))
    return [location for name in names for location in written.locations(name)], rows

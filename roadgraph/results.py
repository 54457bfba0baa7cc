"""What `roadgraph.run` and `roadgraph.open` return. Each method imports only what it needs."""

from __future__ import annotations

from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from roadgraph.errors import RoadgraphError
from roadgraph.pipeline.store.runs import REPORT, Run

if TYPE_CHECKING:
    import geopandas
    import networkx
    import pandas
    from gensim.models import KeyedVectors

    from roadgraph.pipeline.cases.desk import CaseDesk
    from roadgraph.pipeline.eta.predictor import Predictor


class Results:
    """The tables and figures of one run."""

    def __init__(self, run: Run) -> None:
        self.run = run

    def __repr__(self) -> str:
        return f"<Results in {self.run.root}: {', '.join(self.table_names)}>"

    @property
    def table_names(self) -> list[str]:
        return sorted({name for stage in self.run.stages.values() for name in stage.table_names()})

    @property
    def facts(self) -> dict[str, dict[str, Any]]:
        """Each stage's counts and scores."""
        return {name: stage.facts for name, stage in self.run.stages.items() if name != REPORT}

    @property
    def report(self) -> str:
        """The path or URI of this run's HTML report."""
        return self.run.report_file

    def table(self, name: str, geometry: bool = False) -> pa.Table:
        """Return a result table. One that several stages add to, such as `rejects`, comes as one.

        With `geometry`, each row gets its segment's line, or the point at its `lon` and `lat`, as WKB.
        """
        parts = [stage.table(name) for stage in self.run.stages.values() if name in stage.table_names()]
        if not parts:
            raise RoadgraphError(f"This run has no table '{name}'. It has: {', '.join(self.table_names)}.")
        table = pa.concat_tables(parts)
        if not geometry:
            return table
        from roadgraph.export.geometry import with_geometry

        located = with_geometry(table, lambda: self.table("segments") if "segments" in self.table_names else None)
        if located is None:
            raise RoadgraphError(
                f"The table '{name}' has no geometry: it has neither segments of this run's network nor lon and lat. "
                "Take it as a plain table, such as .csv or .parquet."
            )
        return located

    def to_pandas(self, name: str) -> pandas.DataFrame:
        return self.table(name).to_pandas()

    def to_geopandas(self, name: str = "segments") -> geopandas.GeoDataFrame:
        """Return a table with the geometry that `table` describes, in lon/lat."""
        from roadgraph.export.frames import geo_frame

        return geo_frame(self.table(name, geometry=True))

    def to_networkx(self, table: str | pa.Table = "segments") -> networkx.MultiDiGraph:
        """Return a table of segments, or of `source` and `target`, as edges that carry its columns."""
        from roadgraph.export.frames import edge_graph, street_graph

        rows = self.table(table) if isinstance(table, str) else table
        if "segment_id" in rows.column_names:
            return street_graph(rows, self.table("segments"))
        if {"source", "target"} <= set(rows.column_names):
            return edge_graph(rows)
        raise RoadgraphError("Only a table with segment_id, or with source and target, can be a graph.")

    def to_graphframe(self, spark: Any = None) -> Any:
        """Return segments as vertices and legal turns as edges, in the session `spark` or an embedded one."""
        from roadgraph.pipeline.audit.frames import to_graphframe

        return to_graphframe(self.run.stage("network"), spark)

    def export(self, name: str, file: str | PathLike[str], geometry: bool = False) -> int:
        """Write a table as `roadgraph export` does, and return its number of rows."""
        from roadgraph.export.files import export_table

        return export_table(self, name, fspath(file), geometry)

    def similar(self, segment_id: str, count: int = 10) -> pa.Table:
        """Return the segments whose vectors are nearest to this one's, by cosine."""
        from roadgraph.embedding.similar import most_similar

        return most_similar(self.table("embeddings"), segment_id, count)

    def keyed_vectors(self) -> KeyedVectors:
        """Return the embeddings for gensim, keyed by `segment_id`."""
        from roadgraph.embedding.reference import keyed_vectors

        return keyed_vectors(self.table("embeddings"))

    def travel_times(self, network: Any = None) -> Predictor:
        """Load the travel-time model, on the run's own network or on a newer one, given as a path or a source."""
        from roadgraph.pipeline.eta.predictor import Predictor

        return Predictor(self.run, network)

    def cases(self) -> CaseDesk:
        """Return the case library, to query it and to give feedback."""
        from roadgraph.pipeline.cases.desk import CaseDesk

        return CaseDesk(self.run.root, self.run.stages)

"""A published travel-time model, for Python programs and for `roadgraph predict`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from roadgraph.config.network import NetworkSource
from roadgraph.config.sources import Source
from roadgraph.errors import ConfigError, InputError, StoreError
from roadgraph.eta.answers import answer_routes
from roadgraph.eta.model import Model
from roadgraph.eta.streets import streets_of
from roadgraph.network.build import build_network
from roadgraph.network.columns import text_array, to_arrow
from roadgraph.network.model import SegmentLookup
from roadgraph.pipeline.cluster import Cluster
from roadgraph.pipeline.eta.batches import Answered, answer_part, join_answers
from roadgraph.pipeline.eta.stored import load_eta_model, load_plane, load_streets
from roadgraph.pipeline.store.runs import Run
from roadgraph.readers.frames import as_source
from roadgraph.readers.parts import Part, plan_parts
from roadgraph.readers.queries import PAIR_COLUMNS, ROUTE_COLUMNS
from roadgraph.schema import TIME

if TYPE_CHECKING:
    from roadgraph.eta.routing import Router

PART_BYTES = 4 << 20
Moment = datetime | str


class Estimate(NamedTuple):
    predicted_s: float
    lower_s: float
    upper_s: float
    segments: list[str]


class Predictor:
    """Answers in this process, with no JVM. A time with no zone is read in the zone that the model was trained in."""

    def __init__(self, run: Run, network: Any = None) -> None:
        self._eta, self._network = run.stage("eta"), run.stage("network")
        if not self._eta.has("frame"):
            raise StoreError(f"{run.root} holds {self._eta.facts['summary']}.")
        self.timezone = str(self._eta.arrays("frame")["timezone"])
        if isinstance(network, str | os.PathLike):  # a newer file of the kind that the model was trained on
            path = os.fspath(network)
            network = self._network.origin.settings["input"]["network"] | {"path": path}
        self._newer = network and NetworkSource.model_validate(network)

    def __getstate__(self) -> dict[str, Any]:
        """A task loads the model from the store."""
        return {name: value for name, value in vars(self).items() if not hasattr(Predictor, name)}

    @cached_property
    def model(self) -> Model:
        plane = load_plane(self._eta)
        if not self._newer:
            return load_eta_model(self._eta, load_streets(self._network, plane))
        from roadgraph.readers.network import read_network

        streets = read_network(self._newer)
        return load_eta_model(self._eta, streets_of(*build_network(streets.segments, streets.turn_rules), plane))

    def route(self, segment_ids: Iterable[Any], depart_time: Moment, distance_m: Sequence[float] = ()) -> Estimate:
        """Estimate one route. `distance_m` is what is driven on each segment; by default, all of it."""
        segments = [segment_ids] if isinstance(segment_ids, str) else [str(segment) for segment in segment_ids]
        if not segments or len(distance_m) not in (0, len(segments)):
            raise InputError("A route needs one segment or more and, if it has distances, one for each.")
        count = len(segments)
        columns = {
            "trip_id": text_array([""] * count),
            "position": to_arrow(np.arange(count)),
            "piece": to_arrow(np.zeros(count, np.int64)),
            "segment_id": text_array(segments),
            "distance_m": to_arrow(np.array(distance_m if len(distance_m) else [np.nan] * count, np.float64)),
            "depart_time": to_arrow(np.full(count, round(self._seconds(depart_time) * 1e6))).view(TIME),
        }
        _, predicted_s, lower_s, upper_s, error = self._answer_routes(pa.table(columns)).to_pylist()[0].values()
        if error:
            raise InputError(f"No estimate, as {error}.")
        return Estimate(predicted_s, lower_s, upper_s, segments)

    def between(self, origin: Sequence[float], destination: Sequence[float], depart_time: Moment) -> Estimate:
        """Find the quickest route from one (lon, lat) to another, and estimate it."""
        if len(origin) != 2 or len(destination) != 2:
            raise InputError("An origin and a destination are each a pair (lon, lat).")
        ends, depart = np.array([[*origin, *destination]], np.float64), np.array([self._seconds(depart_time)])
        trips, errors = self._router.route(ends, depart)
        if errors:
            raise InputError(f"No estimate, as {errors[0]}.")
        predicted_s, lower_s, upper_s = self.model.estimate(trips)[0].round(1).tolist()
        segments = self.model.streets.segment_id.take(to_arrow(trips.segment)).to_pylist()
        return Estimate(predicted_s, lower_s, upper_s, segments)

    def predict(self, routes: Any = None, *, pairs: Any = None, cluster: Cluster | None = None) -> pa.Table:
        """Return a row for each trip of `routes` or of `pairs`, which is a path, a frame or a source's settings.

        Trips keep their order. One that cannot be answered has an `error` in place of its times.
        """
        if (routes is None) == (pairs is None):
            raise ConfigError("Give either routes (--routes F) or origins and destinations (--pairs F).")
        of_routes = pairs is None
        with as_source(routes if of_routes else pairs, "routes") as source:
            parts, task = plan_parts(source, PART_BYTES), partial(self._answer_parts, source, of_routes)
            if cluster:
                cuts = np.linspace(0, len(parts), min(len(parts), cluster.slots) + 1).astype(int)
                found = cluster.map(task, map(parts.__getitem__, map(slice, cuts, cuts[1:])), "predicting")
            else:
                self._answerer(of_routes)  # loaded once, before the threads share it
                with ThreadPoolExecutor(pa.cpu_count()) as threads:
                    found = list(threads.map(task, ([part] for part in parts)))
            answered = [batch for group in found for batch in group]
            return join_answers(answered, source, self.timezone, self._answer_routes if of_routes else None)

    @cached_property
    def _lookup(self) -> SegmentLookup:
        return SegmentLookup(self.model.streets.network.key)

    @cached_property
    def _router(self) -> Router:
        from roadgraph.eta.routing import Router

        return Router(self.model)

    def _answer_routes(self, rows: pa.Table) -> pa.Table:
        return self._answerer(of_routes=True)(rows)

    def _answerer(self, of_routes: bool) -> Callable[[pa.Table], pa.Table]:
        return partial(answer_routes, self.model, self._lookup) if of_routes else self._router.answer

    def _answer_parts(self, source: Source, of_routes: bool, parts: Sequence[Part]) -> list[Answered]:
        columns, answer = ROUTE_COLUMNS if of_routes else PAIR_COLUMNS, self._answerer(of_routes)
        return [batch for part in parts for batch in answer_part(source, columns, self.timezone, part, answer)]

    def _seconds(self, moment: Moment) -> float:
        try:
            time = moment if isinstance(moment, datetime) else datetime.fromisoformat(moment)
            return time.replace(tzinfo=time.tzinfo or ZoneInfo(self.timezone)).timestamp()
        except (TypeError, ValueError):
            raise InputError(
                f"depart_time is {moment!r}. Give a datetime, or text such as '2024-03-04 08:30'."
            ) from None

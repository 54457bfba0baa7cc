"""The columns that a job asks for, and which of a file's columns they are."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from roadgraph.config.sources import FILE_NAME, Source, Wide
from roadgraph.errors import ConfigError, InputError
from roadgraph.readers.values.units import UNITS, factor, require_convertible, split_unit

Kind = Literal["id", "text", "number", "integer", "time", "flag", "lon", "lat", "raw"]

# Where a file has several, the first wins.
ORDINARY_NAMES = {
    "lon": "longitude lng long longitud x gps_lon gps_longitude",
    "lat": "latitude latitud y gps_lat gps_latitude",
    "time": "timestamp datetime time_stamp ts unix_time epoch gps_time recorded_at zeit date datum fecha t",
    "trip_id": "trip trip_no track_id trace_id trajectory_id traj_id tid journey_id ride_id order_id",
    "vehicle_id": "vehicle veh_id taxi_id taxi cab_id cab car_id bus_id truck_id device_id device driver_id unit_id",
    "occupied": "occupancy is_occupied hired passenger has_passenger",
    "station_id": "station sensor_id sensor detector_id detector site_id site counter_id location_id",
    "segment_id": "segment link_id edge_id",
    "link_id": "edge_id",
    "from_node": "from_node_id u source from start_node",
    "to_node": "to_node_id v target to end_node",
    "source": "from u origin src from_node",
    "target": "to v destination dest dst to_node",
    "period": "month week year date time",
    "case_id": "case id incident_id",
    "geometry": "geom wkt wkb shape the_geom",
    "speed_kph": "speed",
    "flow_vph": "flow volume",
    "length_m": "length",
    "travel_time_s": "travel_time",
}
DATE_PARTS = ("year jahr yr", "month monat", "day tag", "hour stunde hr", "minute", "second")
_DATES, _CLOCKS = "date datum fecha day tag", "time zeit uhrzeit hora hour stunde hr time_of_day"
_TIME_PARTS = " ".join((*DATE_PARTS, _DATES, _CLOCKS)).split()


class Column(NamedTuple):
    name: str
    kind: Kind
    required: bool = True
    """A required column must exist, and a row that lacks its value is rejected. Others may be absent or null."""
    aliases: tuple[str, ...] = ()

    @property
    def spellings(self) -> list[str]:
        return [plain(name) for name in (self.name, *self.aliases, *ORDINARY_NAMES.get(self.name, "").split())]


@lru_cache(maxsize=1 << 12)
def plain(name: str) -> str:
    """Return a name without its letter case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def find(name: str, names: Sequence[str]) -> str | None:
    """Return the file's spelling of a column that a config names."""
    return name if name in names else next((other for other in names if plain(other) == plain(name)), None)


@dataclass(frozen=True)
class Request:
    """What a job wants from an input."""

    source: Source
    columns: Sequence[Column]
    keeps_others: bool = False
    default_wide: Wide | None = None
    streams: bool = False

    def __post_init__(self) -> None:
        require_convertible(self.source.units)
        ours = [column.name for column in self.columns]
        for name in () if self.keeps_others else self.source.columns:
            if name not in ours:
                nearest = get_close_matches(name, ours, n=1, cutoff=0)[0]
                raise ConfigError(
                    f"{self.source.path}: `columns` maps '{name}', which this input does not have; the nearest is "
                    f"'{nearest}'. roadgraph's name goes on the left, and the file's on the right."
                )

    @cached_property
    def mapped(self) -> dict[str, list[str]]:
        return {ours: [theirs] if isinstance(theirs, str) else theirs for ours, theirs in self.source.columns.items()}

    @cached_property
    def _needed(self) -> set[str]:
        names = {plain(name) for theirs in self.mapped.values() for name in theirs} | set(map(plain, self.source.where))
        spellings = (column.spellings if column.required else column.spellings[:1] for column in self.columns)
        return names.union(*spellings)

    @cached_property
    def _known(self) -> set[str]:
        extra = map(plain, [*_TIME_PARTS, "geometry", *ORDINARY_NAMES["geometry"].split()])
        return self._needed | {name for column in self.columns for name in column.spellings} | set(extra)

    def count_needed(self, cells: Sequence[str]) -> int:
        return len({plain(cell) for cell in cells if len(cell) < 200} & self._needed)

    def knows(self, name: str) -> bool:
        return plain(name) in self._known or split_unit(name)[1] is not None

    def may_use(self, name: str) -> bool:
        return self.keeps_others or self.source.wide is not None or self.knows(name)

    def match(self, location: str, names: Sequence[str]) -> dict[str, list[str]]:
        """Return our columns that the file has, each with the file's columns that make it up."""
        found = {ours: [self.require(location, name, names) for name in theirs] for ours, theirs in self.mapped.items()}
        taken = {name for theirs in found.values() for name in theirs} | {
            find(name, names) for name in self.source.ignore
        }
        free = {name: plain(name) for name in names if name not in taken and not re.search(r"#\d+$", name)}
        for rule in (_by_own_name, _by_unit, _by_alias):
            for column in self.columns:
                if column.name not in found and (name := rule(column, free)):
                    found[column.name] = [name]
                    del free[name]
        for name in [name for theirs in found.values() for name in theirs]:
            if any(re.fullmatch(rf"{re.escape(name)}#\d+", other) for other in names if "#" in other):
                raise InputError(f"{location}: two columns are named '{name}'. Rename one.")
        return found

    def require(self, location: str, name: str, names: Sequence[str]) -> str:
        if found := name if name == FILE_NAME else find(name, names):
            return found
        raise InputError(f"{location}: no column '{name}', which the config names. {describe_names(names)}")


def _by_own_name(column: Column, free: dict[str, str]) -> str | None:
    return find(column.name, list(free))


def _by_alias(column: Column, free: dict[str, str]) -> str | None:
    return next((name for spelling in column.spellings for name in free if free[name] == spelling), None)


def _by_unit(column: Column, free: dict[str, str]) -> str | None:
    """Match `Speed (mph)` to `speed_kph`, and `Latitude [deg]` to `lat`."""
    stem, our_unit = split_unit(column.name)
    for spelling in [plain(stem), *column.spellings]:
        for name in free:
            base, unit = split_unit(name) if not name.isalnum() else (name, None)
            if unit and plain(base) == spelling and (our_unit not in UNITS or factor(unit, column.name)):
                return name
    return None


def split_time(names: Sequence[str]) -> list[str]:
    """Return the columns that ordinarily make up a time: a date and a clock, or a year, a month and so on."""

    def first(spellings: str) -> str | None:
        return next(filter(None, (find(spelling, names) for spelling in spellings.split())), None)

    parts = [first(spellings) for spellings in DATE_PARTS]
    date, clock = first(_DATES), first(_CLOCKS)
    if parts[0] and parts[1] and not (clock and date and date != parts[2]):
        named = [name for name in parts[: [*parts, None].index(None)] if name]
        return [*named, clock] if len(named) == 3 and clock else named
    return [date, clock, *filter(None, parts[4:5] if clock == parts[3] else [])] if date and clock else []


def describe_names(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:40]) for name in names[:20]) + (", ..." if len(names) > 20 else "")
    if any(re.fullmatch(r"-?\d+\.\d+|\d{4}-\d\d-\d\d.*", part) for name in names for part in name.split()):
        return f"Its first row is {shown}. If it has no header, name its columns with header = [...]."
    return f"Its columns are {shown}."

"""Numbers and dates as a reader would write them."""

from collections.abc import Sequence
from datetime import date
from math import isfinite


class Numeral(str):
    """A formatted number, which a table sets flush right."""


UNKNOWN = Numeral("\N{EN DASH}")


def number(value: float | None, digits: int = 0, unit: str = "") -> Numeral:
    if value is None or not isfinite(value):
        return UNKNOWN
    return Numeral(f"{value:z,.{digits}f}" + (unit and f"\N{NO-BREAK SPACE}{unit}"))


def measure(value: float | None) -> Numeral:
    """For a number of any size: a count of bytes as well as a score."""
    return number(value, 0 if value is None or abs(value) >= 100 or value % 1 == 0 else 2)


def share(value: float | None, digits: int = 1) -> Numeral:
    return UNKNOWN if value is None or not isfinite(value) else Numeral(f"{value:z.{digits}%}")


def duration(seconds: float | None) -> Numeral:
    if seconds is None or abs(seconds) < 120:
        return number(seconds, 1 if abs(seconds or 0) < 10 else 0, "s")
    return number(seconds / 60, 1, "min") if abs(seconds) < 7200 else number(seconds / 3600, 1, "h")


def long_date(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B} {day.year}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))

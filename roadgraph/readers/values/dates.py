"""One date as people write it, with or without a clock."""

import re
import unicodedata
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

EPOCH = datetime(1970, 1, 1)
MICROSECOND = timedelta(microseconds=1)

# How each month's name starts in English, German, French, Spanish, Portuguese, Italian and Dutch, without accents.
_MONTHS = (
    "jan|ene|gen|jaen",
    "feb|fev",
    "mar|mrz|maer|maa|mrt",
    "apr|avr|abr",
    "may|mai|mag|mei",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|aou|ago",
    "sep|set",
    "oct|okt|out|ott",
    "nov",
    "dec|dez|dic",
)
_FILLERS = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*|st|nd|rd|th|of|at|de|t|h|uhr|mo|di|mi|do|fr|sa|so")


class Readings(NamedTuple):
    """Microseconds since 1970, or None. The two differ for a date such as 01/02/2024."""

    day_first: int | None = None
    month_first: int | None = None


@lru_cache(maxsize=1 << 14)
def read_date(text: str) -> Readings:
    """Read a date or a month. Numbers after the date are its hour, minute and second, as split columns give them."""
    text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().casefold()
    numbers, month = [], None
    for token in re.findall(r"\d+|[a-z]+", text[:80]):
        if token.isdigit():
            numbers.append(token)
        elif month is None and (named := _month(token)):
            month = named
        elif not _FILLERS.fullmatch(token):
            return Readings()
    if not numbers:
        return Readings()
    if month and re.fullmatch(r"[a-z]+-\d\d", text.strip()):  # Jan-16 is how spreadsheets show a month
        return _both(_moment(numbers[0], str(month), "1", []))
    if month:
        return _both(_with_month_name(numbers, month))
    if len(numbers[0]) in (6, 8, 10, 12, 14):
        numbers = [numbers[0][:4], *re.findall("..", numbers[0][4:]), *numbers[1:]]
    if len(numbers[0]) == 4:
        year, month_number, day = [*numbers, "1", "1"][:3]
        return _both(_moment(year, month_number, day, numbers[3:]))
    if len(numbers) == 2 and len(numbers[1]) == 4:
        return _both(_moment(numbers[1], numbers[0], "1", []))
    if len(numbers) < 3:
        return Readings()
    first, second, year, *clock = numbers
    return Readings(_moment(year, second, first, clock), _moment(year, first, second, clock))


def _month(word: str) -> int | None:
    return next((number for number, starts in enumerate(_MONTHS, 1) if re.match(starts, word)), None)


def _both(moment: int | None) -> Readings:
    return Readings(moment, moment)


def _with_month_name(numbers: list[str], month: int) -> int | None:
    if len(numbers) == 1:
        return _moment(numbers[0], str(month), "1", []) if len(numbers[0]) == 4 else None
    year, day = numbers[:2] if len(numbers[0]) == 4 else numbers[1::-1]
    return _moment(year, str(month), day, numbers[2:])


def _moment(year: str, month: str, day: str, clock: list[str]) -> int | None:
    if len(clock) == 1 and len(clock[0]) > 2:  # 0830 or 083000
        clock = re.findall("..", clock[0].zfill(len(clock[0]) + len(clock[0]) % 2))
    hours, minutes, seconds = map(int, [*clock, "0", "0", "0"][:3])
    if (
        len(year) not in (2, 4)
        or len(clock) > 3
        or (hours, minutes, seconds) > (24, 0, 0)
        or max(minutes, seconds) > 59
    ):
        return None
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        moment = datetime(century + int(year), int(month), int(day))
    except (ValueError, OverflowError):
        return None
    return (moment - EPOCH) // MICROSECOND + ((hours * 60 + minutes) * 60 + seconds) * 1_000_000

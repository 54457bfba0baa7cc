"""Units, and the ones that our column names end in."""

import re

from roadgraph.errors import ConfigError

_SIZES = {
    "length": {
        "m meter meters metre metres": 1,
        "km kilometers kilometres": 1000,
        "ft foot feet": 0.3048,
        "yd yards": 0.9144,
        "mi mile miles": 1609.344,
    },
    "speed": {"kph km/h kmh kmph": 1, "mph mi/h": 1.609344, "m/s mps": 3.6, "kn knot knots": 1.852},
    "duration": {"s sec secs seconds": 1, "ms": 0.001, "min mins minutes": 60, "h hr hours": 3600},
    "flow": {"vph veh/h": 1, "vpm veh/min": 60, "veh/5min": 12, "veh/15min": 4, "vpd veh/day": 1 / 24},
}
UNITS = {
    unit: (quantity, size)
    for quantity, sizes in _SIZES.items()
    for names, size in sizes.items()
    for unit in names.split()
}

# Recognised as units, but never converted.
OTHER_UNITS = {"%", "$", "\u20ac", "\u00a3", "eur", "usd", "\u00b0", "deg", "\u00b0c", "kg", "mm", "veh", "utc"}


def split_unit(name: str) -> tuple[str, str | None]:
    """Split a header such as `Speed (mph)`, `length_ft` or `time_utc` into its name and its unit."""
    if bracketed := re.fullmatch(r"(.+?)\s*[(\[](.+)[)\]]", name.strip()):
        return bracketed[1], bracketed[2].strip().casefold()
    ending = re.fullmatch(r"(.+)[_ ](\S+)", name.strip())
    if ending and (ending[2].casefold() in UNITS or ending[2].casefold() == "utc"):
        return ending[1], ending[2].casefold()
    return name, None


def factor(unit: str, column: str) -> float | None:
    """Return what turns `unit` into the unit that `column` ends in, or None if they measure different things."""
    theirs, ours = UNITS.get(unit.casefold()), UNITS.get(split_unit(column)[1] or "")
    return theirs[1] / ours[1] if theirs and ours and theirs[0] == ours[0] else None


def require_convertible(units: dict[str, str]) -> None:
    for column, unit in units.items():
        if factor(unit, column) is None:
            known = ", ".join(name for name in UNITS if factor(name, column))
            advice = (
                f"Use one of: {known}." if known else "Only a name that ends in a unit, such as speed_kph, has one."
            )
            raise ConfigError(f"units.{column} = '{unit}' cannot be converted. {advice}")

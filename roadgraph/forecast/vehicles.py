"""Vehicle classes, passenger-car units and the volume ratio."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from roadgraph.arrays import Float32Array
from roadgraph.errors import ConfigError

PCU, VOLUME_RATIO = "pcu", "volume_ratio"
PCU_FACTORS = {
    "car": 1.0,
    "bus": 1.5,
    "small_truck": 1.0,
    "medium_truck": 1.5,
    "large_truck": 3.0,
    "extra_large_truck": 4.0,
    "container": 4.0,
}


def pcu_factors(columns: Iterable[str], declared: Mapping[str, str | float]) -> dict[str, float]:
    """Return the factor of each column that counts a class: those declared, or else two or more named after one."""
    columns = list(columns)
    if not declared:
        classes = {column: re.sub(r"\W+", "_", column.lower()) for column in columns}
        named = {column: PCU_FACTORS[name] for column, name in classes.items() if name in PCU_FACTORS}
        return named if len(named) > 1 and PCU not in columns else {}
    for column, factor in declared.items():
        if column not in columns:
            raise ConfigError(f"forecast.pcu names '{column}', but the numeric columns are: {', '.join(columns)}.")
        if isinstance(factor, str) and factor not in PCU_FACTORS:
            raise ConfigError(
                f"forecast.pcu: '{factor}' is no class. Give a factor or one of {', '.join(PCU_FACTORS)}."
            )
    return {column: PCU_FACTORS[factor] if isinstance(factor, str) else factor for column, factor in declared.items()}


def passenger_car_units(counts: Mapping[str, Float32Array], factors: Mapping[str, float]) -> Float32Array:
    """Return the weighted sum of the classes; missing where any class is."""
    return np.sum([counts[column] * np.float32(factor) for column, factor in sorted(factors.items())], axis=0)


def volume_ratio(pcu: Float32Array, capacity: float) -> Float32Array:
    return pcu / np.float32(capacity)

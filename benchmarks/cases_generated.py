"""Generated incidents in a city, with every kind of attribute and a tenth of some values missing."""

import numpy as np
import pyarrow as pa

from roadgraph.schema import TIME

YEAR_US = 365 * 86_400 * 10**6


def generated_cases(count: int, seed: int = 0) -> pa.Table:
    """Half the cases lie around 200 hot spots and half anywhere. The response follows cause and queue, with noise."""
    random = np.random.default_rng(seed)

    def skewed(choices: int, size: int | tuple[int, int] = count) -> np.ndarray:
        shares = 1 / np.arange(1, choices + 1)
        return random.choice(choices, size, p=shares / shares.sum())

    def sometimes(values: np.ndarray | pa.Array) -> pa.Array:
        return pa.array(values, mask=random.random(count) < 0.1)

    def names(prefix: str, codes: np.ndarray) -> np.ndarray:
        return np.array([f"{prefix}{code}" for code in range(codes.max(initial=0) + 1)], object)[codes]

    cause, queue_m = skewed(12), random.gamma(2, 300, count).round()
    spots = np.random.default_rng(0).random((200, 2))[skewed(200)] + random.normal(0, 0.01, (count, 2))
    place = np.where(random.random((count, 1)) < 0.5, spots, random.random((count, 2))) * 0.3 + (13.2, 52.4)
    words = names("word", skewed(30, (count, 5)) + 15 * cause[:, None])
    delay_min = random.gamma(2, 10, count).round()
    response = np.where(random.random(count) < 0.7, 3 * cause + np.digitize(queue_m, [300, 800]), skewed(36))
    return pa.table(
        {
            "case_id": np.arange(count).astype(str),
            "time": pa.array(np.sort(random.integers(50 * YEAR_US, 55 * YEAR_US, count)), TIME),
            "lon": place[:, 0],
            "lat": place[:, 1],
            "cause": names("cause", cause),
            "recurring": random.random(count) < 0.3,
            "weather": sometimes(names("weather", skewed(5))),
            "lanes": random.integers(1, 5, count).astype(float),
            "queue_m": sometimes(queue_m),
            "delay_min": delay_min,
            "delay_max": delay_min + random.integers(5, 30, count),
            "description": sometimes(np.array([" ".join(row) for row in words.tolist()], object)),
            "response": names("plan", response),
        }
    )

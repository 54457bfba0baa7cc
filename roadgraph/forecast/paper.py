"""The paper's feature matrix: each measure at the same point of the seasons before."""

from collections.abc import Mapping

import numpy as np

from roadgraph.arrays import Float32Array
from roadgraph.forecast.calendar import Calendar, latest_known
from roadgraph.forecast.rows import Features, Numbers, Rows, at, lags
from roadgraph.forecast.smoothing import smooth, step_chain

SEASONS = 3


class PaperFeatures:
    def __init__(self, measures: Mapping[str, Float32Array], calendar: Calendar) -> None:
        """The first measure is the one to forecast. Each is divided by its station's mean so far."""
        self.measures, self.calendar = measures, calendar
        every = step_chain(len(calendar.times))
        self.means = {name: np.maximum(smooth(values, every, 0.0), 1e-6) for name, values in measures.items()}

    def __call__(self, rows: Rows) -> Features:
        chain = self.calendar.same_season
        columns: dict[str, Numbers] = {}
        anchor = latest_known(chain, rows.target, rows.origin)
        means = {name: at(mean, rows.series, rows.origin) for name, mean in self.means.items()}
        for name, values in self.measures.items():
            earlier = lags(values, rows.series, chain, anchor, SEASONS) / means[name][:, None]
            columns |= {f"{name}_{back + 1}_seasons_before": earlier[:, back] for back in range(SEASONS)}
        mean = next(iter(means.values()))
        return Features(columns, mean, mean, 0.1 * mean)

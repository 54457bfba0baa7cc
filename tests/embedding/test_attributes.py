from dataclasses import replace

import numpy as np

from benchmarks.embedding_quality import unit
from roadgraph.config.embedding import EmbeddingSettings, WalkSettings
from roadgraph.embedding.local import embed_network
from roadgraph.walks.attributes import BUSY, EAST, LIMIT, NORTH
from roadgraph.walks.models import multiview_model
from tests.support import grid_network


def crossing_avenues():
    """A fast avenue that is driven east, and a slow one that is driven north."""
    segments, network = grid_network(9)
    names = segments["segment_id"].to_pylist()
    east = [names.index(f"{x}_4>{x + 1}_4") for x in range(8)]
    north = [names.index(f"4_{y}>4_{y + 1}") for y in range(8)]
    sources, targets = network.turns.sources(), network.turn_targets
    counts = sum(500 * (np.isin(sources, road) & np.isin(targets, road)) for road in (east, north))
    speed_kph = np.where(np.isin(np.arange(len(network)), east), 70, network.speed_kph).astype(np.float32)
    return replace(network, speed_kph=speed_kph), counts.astype(np.float32), east, north


def test_only_driven_segments_have_attributes():
    network, counts, east, north = crossing_avenues()
    view = multiview_model(network, counts, WalkSettings()).attributes
    assert sorted(np.flatnonzero(view.any(axis=1))) == sorted(east + north)
    assert (view[east + north, BUSY] > 0.9).all()
    assert (view[east][:, [EAST, LIMIT]] > 0.3).all()
    assert (view[north, NORTH] > 0.3).all()
    assert (view[north, LIMIT] < -0.3).all()


def test_attributes_part_busy_roads_that_cross():
    network, counts, east, north = crossing_avenues()

    def cosine_across(walks):
        model = multiview_model(network, counts, walks)
        vectors = unit(embed_network(network, model, walks, EmbeddingSettings(), seed=0))
        assert vectors.shape[1] == 32
        return vectors[east[3]] @ vectors[north[4]]

    assert cosine_across(WalkSettings()) < cosine_across(WalkSettings(attributes=0)) - 0.1

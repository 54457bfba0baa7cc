import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadgraph.critical.efficiency import Demand, efficiency, efficiency_ratio
from roadgraph.critical.losses import root_losses, sample_near, total_losses
from roadgraph.network.build import build_network
from tests.critical.oracle import oracle_efficiency, pair_distances, random_network, with_lengths
from tests.support import grid_network, segments_table

SEEDS = st.integers(0, 10_000)


@pytest.fixture(scope="module")
def town():
    network = grid_network(16)[1]
    return Demand.of(network, np.random.default_rng(0).lognormal(0, 1.5, len(network)))


def losses_of(demand, closures, sources, seed=0):
    sample = sample_near(demand, np.concatenate(closures), sources, seed)
    return total_losses(sample, root_losses(demand, closures, sample.roots))


@given(SEEDS)
def test_efficiency_and_its_ratio_equal_networkx(seed):
    network, importance = random_network(seed)
    demand, removed = Demand.of(network, importance), [3, 7, 20]
    whole = oracle_efficiency(network, importance)
    assert efficiency(demand) == (pytest.approx(whole, rel=1e-10), 0)
    left = oracle_efficiency(network, importance, removed)
    assert efficiency_ratio(demand, np.array(removed)) == (pytest.approx(left / whole, rel=1e-10), 0)


@given(SEEDS)
def test_regrown_trees_give_the_loss_and_stranded_demand_of_networkx(seed):
    network, importance = random_network(seed)
    closures = [[seed % 34], [1, 2, 2, 30], list(range(0, 34, 3)), [5]]
    whole, pairs = oracle_efficiency(network, importance), pair_distances(network)
    losses = losses_of(Demand.of(network, importance), [np.array(closed) for closed in closures], 1000)
    for closed, loss in zip(closures, losses, strict=True):
        assert loss.efficiency == (pytest.approx(1 - oracle_efficiency(network, importance, closed) / whole), 0)
        cut_off = [pair for pair in pairs.keys() - pair_distances(network, closed) if not set(pair) & set(closed)]
        share = sum(importance[a] for a, _ in cut_off) / sum(importance[a] for a, _ in pairs)
        assert loss.stranded == (pytest.approx(share), 0)


def test_sampled_values_lie_inside_their_stated_error(town):
    removed = np.arange(100, 400, 4)
    for measure in (efficiency, lambda demand, *sample: efficiency_ratio(demand, removed, *sample)):
        exact = measure(town).value
        estimates = [measure(town, 40, seed) for seed in range(60)]
        assert all(abs(value - exact) <= error < exact / 3 for value, error in estimates)
        assert len({value for value, _ in estimates}) == len(estimates)


def test_sampled_losses_lie_inside_their_stated_error(town):
    closures = [np.array([300]), np.arange(500, 540)]
    exact = [loss.efficiency.value for loss in losses_of(town, closures, 1000)]
    for seed in range(20):
        for loss, truth in zip(losses_of(town, closures, 60, seed), exact, strict=True):
            assert abs(loss.efficiency.value - truth) <= loss.efficiency.error


def test_links_of_no_length_leave_the_efficiency_finite():
    network = build_network(with_lengths(segments_table([(0, 1), (1, 2)]), [0, 0]))[1]
    assert efficiency(Demand.of(network, np.ones(2))).value == 0.5

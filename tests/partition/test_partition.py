import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadgraph.network.build import build_network
from roadgraph.partition.communities import tile_communities
from roadgraph.partition.junctions import index_junctions
from roadgraph.partition.merge import merge_communities, number_communities, tiles
from roadgraph.partition.patches import PatchCutter
from tests.support import grid_network, segments_table
from tests.towns import awkward_segments, topology_graph


def partition_of(network, cap):
    found = [tile_communities(network.from_node[tile], network.to_node[tile]) for tile in tiles(len(network), cap)]
    return merge_communities(index_junctions(network.from_node, network.to_node), number_communities(found), cap)


@given(seed=st.integers(0, 99), cap=st.integers(1, 60))
def test_parts_respect_the_cap_and_modularity_equals_networkx(seed, cap):
    _, network = build_network(awkward_segments(seed))
    partition, modularity = partition_of(network, cap)
    sizes = np.bincount(partition)
    assert 1 <= sizes.min() <= sizes.max() <= cap
    parts = [set(np.flatnonzero(partition == number)) for number in range(len(sizes))]
    assert modularity == pytest.approx(
        nx.community.modularity(topology_graph(network.from_node, network.to_node), parts)
    )


def test_a_grid_is_cut_into_few_balanced_parts():
    _, network = grid_network(40)
    partition, modularity = partition_of(network, 1000)
    assert len(network) / (partition.max() + 1) > 600
    assert modularity > 0.75


def test_a_hub_larger_than_the_cap_is_split():
    spokes = [("hub", spoke) for spoke in range(200)]
    _, network = build_network(segments_table(spokes + [(v, u) for u, v in spokes]))
    assert np.bincount(partition_of(network, 50)[0]).max() <= 50


@given(seed=st.integers(0, 99), hops=st.integers(1, 4))
def test_a_patch_is_the_subgraph_within_its_hops(seed, hops):
    _, network = build_network(awkward_segments(seed))
    graph = topology_graph(network.from_node, network.to_node)
    partition, _ = partition_of(network, 15)
    cutter = PatchCutter(network, partition, hops)
    for number in range(partition.max() + 1):
        patch = cutter.cut(number)
        depth = nx.multi_source_dijkstra_path_length(graph, set(np.flatnonzero(partition == number)), cutoff=hops)
        assert dict(zip(patch.members, patch.depth, strict=True)) == depth
        for row, segment in enumerate(patch.members):
            neighbours = patch.members[patch.targets[patch.offsets[row] : patch.offsets[row + 1]]]
            assert neighbours.tolist() == sorted(set(graph[segment]) & set(depth))
            assert patch.on_rim[row] == (len(neighbours) < graph.degree[segment])

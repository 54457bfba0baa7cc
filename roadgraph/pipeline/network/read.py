"""The `network` stage: the user's file to the `segments` table and the network's arrays."""

from roadgraph.network.build import build_network
from roadgraph.pipeline.context import Context
from roadgraph.readers.network import read_network


def run(context: Context) -> None:
    assert context.config.input.network
    segments, network = build_network(read_network(context.config.input.network))
    context.out.table("segments", segments)
    context.out.arrays("network", vars(network))
    context.facts.update(segments=len(network), summary=f"{len(network):,} segments")

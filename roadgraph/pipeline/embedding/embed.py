"""The `embed` stage: walks by the chosen method, and a vector for every segment."""

from functools import partial

from roadgraph.embedding.tables import embeddings_table
from roadgraph.network.columns import to_arrow
from roadgraph.pipeline.context import Context
from roadgraph.pipeline.embedding.engine import VectorSource, train_on_cluster
from roadgraph.pipeline.embedding.mail import WORK
from roadgraph.pipeline.embedding.methods import walk_source
from roadgraph.pipeline.embedding.stored import load_partition, partition_members
from roadgraph.pipeline.embedding.walking import WalkPlan, plan_walks
from roadgraph.pipeline.network.stored import load_segment_ids
from roadgraph.pipeline.store.files import Writer


def run(context: Context) -> None:
    walks, settings = context.config.walks, context.config.embedding
    plan = plan_walks(context, walk_source(context), walks)
    if walks.keep or settings.trainer == "gensim":
        from roadgraph.pipeline.embedding.corpus import WholeWalks

        whole = WholeWalks(context, plan)
    if walks.keep:
        whole.write_table()
    if settings.trainer == "gensim":
        vectors_of = whole.train_with_gensim(settings)
    else:
        vectors_of = train_on_cluster(context, plan, settings)
    context.map(partial(_write_vectors, plan, vectors_of), context.groups(sorted(plan.partitions)), "writing vectors")
    context.discard(WORK)
    partition = load_partition(plan.partition)
    context.out.arrays("labels", {"partition": partition})
    summary = f"{len(partition):,} vectors of {settings.dimensions} dimensions, from {walks.method} walks"
    context.facts.update(dimensions=settings.dimensions, walkers_handed_over=plan.handed_over, summary=summary)


def _write_vectors(plan: WalkPlan, vectors_of: VectorSource, out: Writer, numbers: list[int]) -> None:
    segment_ids, members = load_segment_ids(plan.network), partition_members(load_partition(plan.partition))
    for number in numbers:
        table = embeddings_table(segment_ids.take(to_arrow(members[number])), vectors_of(number))
        # Floats neither repeat nor compress.
        out.table("embeddings", table, number, use_dictionary=False, write_statistics=False, compression="none")

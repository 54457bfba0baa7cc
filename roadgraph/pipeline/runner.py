"""Run a plan: reuse the stages that still stand, do the others, and publish."""

import time
from collections.abc import Mapping, Sequence
from importlib import import_module

from roadgraph.config import Config
from roadgraph.pipeline.cluster import Cluster
from roadgraph.pipeline.context import Context
from roadgraph.pipeline.fingerprint import fingerprint
from roadgraph.pipeline.graph import plan
from roadgraph.pipeline.progress import log
from roadgraph.pipeline.stage import Stage
from roadgraph.pipeline.store.files import StageOutput, Writer
from roadgraph.pipeline.store.runs import Run, RunStore


def run_pipeline(config: Config, only: Sequence[str] | None = None, cluster: Cluster | None = None) -> Run:
    stages = plan(config, only)
    fingerprints: dict[str, str] = {}
    for stage in stages:
        fingerprints[stage.name] = fingerprint(stage, config, fingerprints)
    cluster = cluster or Cluster(config.spark)
    store = RunStore(config.out)
    with store.writing() as run_id:
        previous = store.published()
        standing = {stage.name: store.find_stage(stage.name, fingerprints[stage.name]) for stage in stages}
        if any(stage.uses_spark and not standing[stage.name] for stage in stages):
            cluster.start()
        outputs: dict[str, StageOutput] = {}
        for stage in stages:
            output = standing[stage.name]
            if output:
                log.info("%s: unchanged", stage.name)
            else:
                out = Writer(store.root, f"runs/{run_id}/{stage.name}")
                context = Context(config, cluster, _upstream(stage, config, outputs), out, previous)
                output = _run_stage(stage, context, fingerprints[stage.name])
                store.commit_stage(out.folder, output)
            outputs[stage.name] = output
        run = Run(store.root, run_id, outputs, config.model_dump(mode="json", exclude={"spark"}))
        store.publish(run)
    return run


def _upstream(stage: Stage, config: Config, outputs: Mapping[str, StageOutput]) -> dict[str, StageOutput]:
    return {name: outputs[name] for name in stage.needs(config)}


def _run_stage(stage: Stage, context: Context, stage_fingerprint: str) -> StageOutput:
    log.info("%s ...", stage.name)
    started = time.perf_counter()
    import_module(stage.module).run(context)
    seconds = round(time.perf_counter() - started, 3)
    log.info("%s: done in %.1f s", stage.name, seconds)
    return StageOutput(context.out.root, context.out.files, context.facts, stage_fingerprint, seconds)

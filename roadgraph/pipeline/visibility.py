"""On a cluster, find out before any work whether the executors have our code and see our files."""

from collections.abc import Sequence

from roadgraph.config import Config
from roadgraph.errors import ConfigError, StoreError
from roadgraph.locations import list_files, resolve
from roadgraph.pipeline.cluster import Cluster
from roadgraph.pipeline.stage import Stage
from roadgraph.pipeline.store.files import StageOutput, Writer
from roadgraph.version import code_version

READ_BY_EXECUTORS = ("gps", "routes")
ADVICE = "Use a disk that every machine mounts at the same path, or a URI such as s3://bucket/folder."


def check_executors(cluster: Cluster, config: Config, stages: Sequence[Stage], out: Writer) -> None:
    """The probes that this writes are litter, which the run's end clears."""
    if not cluster.is_remote:
        return
    out.blob("probe", b"driver")
    names = {name for stage in stages for name in stage.inputs if name in READ_BY_EXECUTORS}
    sources = {name: source for name in sorted(names) if (source := getattr(config.input, name))}
    inputs = {name: list_files(source.path)[0].location for name, source in sources.items()}
    probe = (code_version(), StageOutput(out.root, out.files), out.folder, inputs)
    cluster.map(_probe, [probe] * max(2, cluster.slots), "reaching the executors")


def _probe(probe: tuple[str, StageOutput, str, dict[str, str]]) -> None:
    version, written, folder, inputs = probe
    if code_version() != version:
        raise ConfigError("The executors have another version of roadgraph than the driver. Pack and ship this one.")
    try:
        written.blob("probe")
        Writer(written.root, folder).blob("probe", b"executor")
    except (StoreError, OSError):
        raise ConfigError(f"The executors cannot read and write out = {written.root}. {ADVICE}") from None
    for name, location in inputs.items():
        filesystem, path = resolve(location)
        if not filesystem.get_file_info(path).is_file:
            raise ConfigError(f"The executors cannot see {location} (input.{name}). {ADVICE}")

import json
import tarfile
import tempfile
from pathlib import Path

from roadgraph.pipeline.store.records import FORMAT_VERSION
from roadgraph.simulate.files import generate
from tests.nightly.city import every_job_config
from tests.nightly.formats import answers
from tests.support import run_inline

with tempfile.TemporaryDirectory() as name:
    city, store = Path(name, "city"), Path(name, "store")
    generate(city, 200, 120)
    counts = (city / "counts.csv").read_text().splitlines(keepends=True)
    (city / "counts.csv").write_text("".join(counts[:700]))
    results = run_inline(every_job_config(city, store, {"embedding.dimensions": 4}))
    target = Path(__file__).parent / f"format-{FORMAT_VERSION}"
    target.with_suffix(".json").write_text(json.dumps(answers(results), indent=1) + "\n")
    with tarfile.open(target.with_suffix(".tar.xz"), "w:xz") as archive:
        archive.add(store, "store")

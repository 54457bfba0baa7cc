"""The notebooks run in one real kernel, so that they share a JVM."""

from pathlib import Path

import nbformat
import pytest
from jupyter_client import KernelManager
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project") / "notebooks"
    folder.mkdir()
    manager = KernelManager(ip="127.0.0.1", client_class="jupyter_client.asynchronous.AsyncKernelClient")
    manager.start_kernel(cwd=folder)
    yield manager
    manager.shutdown_kernel()


@each_notebook
def test_a_notebook_is_stored_without_outputs(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert not [cell for cell in notebook.cells if cell.get("outputs") or cell.get("execution_count")]


@pytest.mark.spark
@each_notebook
def test_a_notebook_runs_draws_its_figures_and_ends_at_its_report(path, kernel):
    notebook = nbformat.read(path, 4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell("%reset -f"))
    client = NotebookClient(notebook, km=kernel, timeout=600)
    try:
        client.execute()
    finally:
        client.kc.stop_channels()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
    printed = [output.text for output in outputs if output.get("name") == "stdout"]
    report = Path(printed[-1].strip()).read_text(encoding="utf-8")
    assert "Simulated data." in report
    assert "This report leaves out" not in report

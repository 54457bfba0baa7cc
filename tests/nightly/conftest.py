import logging

import pytest

from roadgraph.simulate.files import generate
from tests.nightly.city import embed_config, tables_of
from tests.nightly.toy import Toy
from tests.support import run_inline


@pytest.fixture
def toy(tmp_path, monkeypatch):
    log = logging.getLogger("roadgraph")  # the command line takes it over
    monkeypatch.setattr(log, "propagate", True)
    monkeypatch.setattr(log, "handlers", [])
    return Toy(tmp_path, monkeypatch)


@pytest.fixture(scope="session")
def city(tmp_path_factory):
    """A small simulated city with the inputs of every job."""
    folder = tmp_path_factory.mktemp("city")
    generate(folder, 600, 300)
    return folder


@pytest.fixture(scope="session")
def embedded(city, tmp_path_factory):
    """The tables of an undisturbed run from GPS to vectors."""
    return tables_of(run_inline(embed_config(city, tmp_path_factory.mktemp("clean")), ["embed"]))

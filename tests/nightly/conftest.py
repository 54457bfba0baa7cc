import logging

import pytest

from tests.nightly.toy import Toy


@pytest.fixture
def toy(tmp_path, monkeypatch):
    log = logging.getLogger("roadgraph")  # the command line takes it over
    monkeypatch.setattr(log, "propagate", True)
    monkeypatch.setattr(log, "handlers", [])
    return Toy(tmp_path, monkeypatch)

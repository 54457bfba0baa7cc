import pyarrow.parquet as pq
import pytest

from tests.eta.city import make_city, run_job


@pytest.fixture(scope="session")
def city(tmp_path_factory):
    return make_city(tmp_path_factory.mktemp("city"))


@pytest.fixture(scope="session")
def trained(city, tmp_path_factory):
    return run_job("eta", city, tmp_path_factory.mktemp("trained"))


@pytest.fixture(scope="session")
def routes(city):
    return pq.read_table(city / "routes.parquet")

import pytest

from app.server.redis_server import RedisServer
from tests.reliability.rig import Rig


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    """One that these trials may stop."""
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def redis_url(redis_server):
    return redis_server.url


@pytest.fixture
def bare_rig(bound, tmp_path):
    """Each host's log is in its folder below `tmp_path`."""
    with Rig(bound, tmp_path) as rig:
        yield rig


@pytest.fixture
def rig(bare_rig):
    bare_rig.web, bare_rig.worker = bare_rig.start("web"), bare_rig.start("worker")
    return bare_rig

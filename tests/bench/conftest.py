import tempfile

import pytest

from tests.support.demo import served


@pytest.fixture(scope="session")
def demo(kube_server, tmp_path_factory):
    yield from served(kube_server, tmp_path_factory.mktemp("demo"), hasty=False)


@pytest.fixture
def short_folder():
    """pytest's own folders are too deep for an SSH control socket."""
    with tempfile.TemporaryDirectory() as folder:
        yield folder

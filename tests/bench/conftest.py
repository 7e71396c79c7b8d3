import tempfile

import pytest


@pytest.fixture
def short_folder():
    """pytest's own folders are too deep for an SSH control socket."""
    with tempfile.TemporaryDirectory() as folder:
        yield folder

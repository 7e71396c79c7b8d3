"""Which database a test runs on: SQLite, and PostgreSQL too with `--long` or the marker `postgresql`."""

from datetime import datetime

import pytest
from sqlalchemy import JSON

from tests.support.postgres import Postgres


def pytest_configure(config):
    config.addinivalue_line("markers", "postgresql: runs on PostgreSQL too, even without --long")
    config.addinivalue_line("markers", "only_on(database): runs on that database alone")


def pytest_generate_tests(metafunc):
    if "demo" in metafunc.fixturenames and metafunc.config.getoption("--long"):
        metafunc.parametrize("demo", ["sqlite", "postgresql"], indirect=True, scope="session")
    if "database" not in metafunc.fixturenames:
        return
    if only := metafunc.definition.get_closest_marker("only_on"):
        metafunc.parametrize("database", only.args, indirect=True)
    elif metafunc.config.getoption("--long") or metafunc.definition.get_closest_marker("postgresql"):
        metafunc.parametrize("database", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture
def database(request):
    return getattr(request, "param", "sqlite")


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("postgres")) as server:
        yield server


@pytest.fixture
def new_database(request):
    """Makes an empty database of that kind, and gives its value for YEKE_DATABASE_URL."""
    return lambda kind: request.getfixturevalue("postgres").create_database() if kind == "postgresql" else ""


def sample_row(table):
    """Returns a value for every column of a reflected table."""
    samples = {
        int: 1,
        float: 1.0,
        bool: True,
        str: "text",
        bytes: b"bytes",
        datetime: datetime.fromisoformat("2026-01-01"),
    }
    return {c.name: {"a": 1} if isinstance(c.type, JSON) else samples[c.type.python_type] for c in table.columns}

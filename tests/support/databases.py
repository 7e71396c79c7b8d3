"""Which database a test runs on: SQLite, and PostgreSQL too with `--long` or the marker `postgresql`."""

import pytest

from app.demo.postgres import Postgres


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

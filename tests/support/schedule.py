"""Which tests run, in what order, and on which of xdist's workers."""

import pytest

from app.server import settle

SLOW_FIRST = ["e2e", "reliability", "reconcilers", "operations", "drift"]  # so that the workers end together
SHARED = {"demo", "browser"}  # fixtures that only one worker should have to start


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="also run the long trials")


def pytest_configure(config):
    config.addinivalue_line("markers", "long: a long trial or a slow test, run only with --long")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if not config.getoption("--long"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("long")])
        items[:] = [item for item in items if not item.get_closest_marker("long")]
    served = {item.path for item in items if SHARED & set(item.fixturenames)}
    for item in items:
        item.add_marker(pytest.mark.xdist_group("served" if item.path in served else item.path.stem))
    items.sort(key=lambda item: [*SLOW_FIRST, item.path.parent.name].index(item.path.parent.name))
    settle()

"""The watch for changes made by hand, inside the test's own process."""

import secrets

import pytest

from app.hand_changes.watcher import Watcher
from app.platform import db
from tests.support.clusters import created
from tests.support.demo import eventually


class Watching:
    """One worker's watcher. It ticks only while a test waits for its state."""

    def __init__(self, shop):
        self.shop, self.watcher, self.path = shop, Watcher(), f"/clusters/{shop.cluster}/hand-changes"

    def tick(self):
        db.session.remove()
        self.watcher.tick()
        return created(self.shop.admin.get(self.path))["watch"]

    def reach(self, status):
        return eventually(lambda: (state := self.tick())["status"] == status and state)

    def items(self, api=None):
        return created((api or self.shop.api).get(self.path))["items"]

    def until(self, condition):
        """Returns the items once the condition holds of them."""
        return eventually(lambda: condition(items := self.items()) and [items], timeout=60)[0]

    def caught_up(self, kind="Deployment", name="web"):
        """Returns the items once the watch has seen every write to this kind so far. It labels the object to tell."""
        label = f"seen-{secrets.token_hex(4)}"
        self.shop.patch_by_hand({"metadata": {"labels": {label: "yes"}}}, kind, name)
        (marker,) = eventually(lambda: [item for item in self.items() if label in str(item["fields"])], timeout=60)
        assert self.shop.api.delete(f"{self.path}/{marker['id']}").status_code == 204
        return self.items()

    def keep(self, item, **body):
        return self.shop.settled(created(self.shop.api.post(f"{self.path}/{item['id']}/keep", json=body)))


@pytest.fixture
def watching(portal):
    """`watching(shop)` starts a watcher, and waits until it has that status."""
    started = []

    def start(shop, status="watching"):
        started.append(Watching(shop))
        started[-1].reach(status)
        return started[-1]

    yield start
    for each in started:
        db.session.remove()
        each.watcher.close()


@pytest.fixture
def watch(bound, watching):
    return watching(bound)

"""The `bound` shop, served by real processes instead of the test's own."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import requests
from sqlalchemy import update

from app.operations.lifecycle import BUSY
from app.platform import db, keys, queue
from app.platform.leases import Lease
from tests.reliability.hosts import Host
from tests.reliability.steps import Watcher
from tests.support.clusters import created
from tests.support.demo import eventually
from tests.support.shop import state


class Rig(ExitStack):
    """Hosts share the database, Redis and the encryption key, and nothing else."""

    def __init__(self, shop, folder):
        super().__init__()
        self.shop, self.folder, self.hosts = shop, folder, []
        self.steps = self.enter_context(Watcher())
        self._requests = ThreadPoolExecutor()
        self._values = iter(range(3, 10_000))

    def start(self, role, watched=True):
        url = db.engine().url.render_as_string(hide_password=False)
        environment = os.environ | {"YEKE_DATABASE_URL": url, "YEKE_ENCRYPTION_KEY": keys.known()[0]}
        host = Host(role, self.folder / f"{role}-{len(self.hosts)}", environment, watched and self.steps.port)
        self.hosts.append(host)
        self.callback(host.close)
        return host

    def plan(self):
        """Of two changes, with values that no earlier plan had."""
        value = next(self._values)
        asked = created(self.shop.ask(self.shop.scale(value), self.shop.colour(f"shade-{value}")))
        return self.at_rest(asked) | {"value": value}

    def approve(self, plan):
        """In the background. The future gives the reply's status, or None if the connection broke."""

        def post():
            try:
                with self.hosts[0].api(self.shop.api.token) as api:
                    return api.post(f"/operations/{plan['id']}/approve", json={"digest": plan["digest"]}).status_code
            except requests.ConnectionError:
                return None

        return self._requests.submit(post)

    def is_busy(self, operation):
        return self.shop.get(operation)["status"] in BUSY

    def at_rest(self, operation, timeout=120):
        eventually(lambda: not self.is_busy(operation), timeout, pause=0.1)
        return self.shop.get(operation)

    def let_leases_run_out(self):
        """Saves waiting for that, and for the next sweep."""
        db.session.execute(update(Lease).values(until=db.now(), holder="gone"))
        db.session.commit()
        queue.enqueue_now("jobs.operations.sweep")

    def commits_of(self, plan):
        return [commit.id for commit in self.shop.repo.commits() if f"Yeke-Plan: {plan['digest']}\n" in commit.message]

    def true_ending(self, plan):
        """The operation at rest, once its card says what the cluster and the repo say."""
        self.at_rest(plan)
        eventually(lambda: self._claimed(plan) == self._found(plan), pause=0.2)
        writes = [step.name.split()[1] for step in self.steps.seen if step.name.startswith("wrote")]
        assert len(writes) == len(set(writes))
        operation = self.shop.get(plan)
        if state(operation)[0] == "reflected" and operation["status"] == "done":
            assert self.shop.repo.changed_lines(operation["reflection"]["commit"])[1::2] == [
                f"+  colour: shade-{plan['value']}",
                f"+  replicas: {plan['value']}  # enough for a weekday",
            ]
        return operation

    def _claimed(self, plan):
        operation = self.shop.get(plan)
        is_reflected = operation["status"] == "done" and state(operation)[0] == "reflected"
        applied = [change["result"] == "applied" for change in operation["changes"]]
        return operation["status"] in BUSY, applied, [operation["reflection"]["commit"]] * is_reflected

    def _found(self, plan):
        colour = self.shop.live("ConfigMap", "settings")["data"]["colour"]
        return False, [self.shop.replicas() == plan["value"], colour == f"shade-{plan['value']}"], self.commits_of(plan)

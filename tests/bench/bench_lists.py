"""The lists of operations and of the audit trail, in two served portals whose trails differ a thousandfold."""

import sqlite3
from contextlib import ExitStack, closing

from app.demo.network import free_port
from app.demo.portal import Portal

EVENTS_EACH = 5  # of one operation


def _fill(folder, events):
    """Copies the one real operation, with its change and its events, until the trail is that long."""
    with closing(sqlite3.connect(folder / "yeke.db", timeout=60)) as database, database:
        copies = f"WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < {events // EVENTS_EACH})"
        for table, key in {"operations": "id", "changes": "operation_id", "audit_events": "operation"}.items():
            columns = [
                row[1] for row in database.execute(f"PRAGMA table_info({table})") if row[1] != "id" or key == "id"
            ]
            names, values = (
                ", ".join(f'"{c}"' if c != key or plain else "i" for c in columns) for plain in (True, False)
            )
            database.execute(f"{copies} INSERT INTO {table} ({names}) SELECT {values} FROM n, {table} WHERE {key} = 1")
        assert database.execute("SELECT count(*) FROM audit_events").fetchone()[0] >= events


def _portal(stack, demo, folder, events):
    portal = stack.enter_context(Portal(folder, free_port()))
    admin = portal.api("admin")
    cluster = admin.call("POST", "/clusters", {"name": "production", "kubeconfig": demo.cluster.kubeconfig})["id"]
    new = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": f"list-{events}", "namespace": "default"}}
    admin.call("POST", "/operations", {"cluster": cluster, "changes": [{"verb": "create", "object": new}]})
    admin.call("POST", "/operations/1/approve", {"digest": admin.call("PATCH", "/operations/1", {})["digest"]})
    _fill(folder, events)
    return admin


def bench_lists(figures, demo, tmp_path):
    with ExitStack() as stack:
        long, short = (_portal(stack, demo, tmp_path / str(events), events) for events in (1_000_000, 1_000))
        for name, path in {
            "operations": "/operations",
            "operations_awaiting": "/operations?show=awaiting",
            "operations_not_in_repo": "/operations?show=not_in_repo",
            "audit": "/audit",
            "audit_of_one_operation": "/audit?operation=7",
            "audit_of_one_action": "/audit?action=user",
        }.items():
            sides = [lambda api=api, path=path: api.call("GET", path) for api in (long, short)]
            figures.ratio(f"{name}_1m_vs_1k_rows", *sides, 30, at_most=2)

"""No list runs a query per row."""

from sqlalchemy import event

from app.platform import db
from tests.support.clusters import add_cluster, config_map, created, grant

PAGES = ["/", "/clusters", "/operations", "/audit", "/account", "/clusters/1/drift"]
API = ["/clusters", "/operations", "/audit", "/tokens", "/clusters/1/drift"]
ADMINS_PAGES = ["/admin/repos", "/admin/repos/1", "/admin/users", "/admin/users/2/grants"]
ADMINS_API = ["/repos", "/users", "/users/2/grants"]


def add_a_row_to_each_list(shop, name):
    portal = shop.portal
    repo = created(shop.admin.post("/repos", json={"name": name, "remote": shop.repo.remote, "branch": "main"}))
    cluster = add_cluster(portal, shop.kube.kubeconfig, name)
    created(shop.admin.put(f"/clusters/{cluster}/binding", json={"repo": repo["id"]}))
    grant(portal, cluster)
    portal.add_user(name, "admin")
    colleague = portal.api(name)
    for cluster_id in (cluster, shop.cluster):
        change = {"verb": "create", "object": config_map(f"{name}-{cluster_id}", shop.namespace)}
        asked = {"cluster": cluster_id, "changes": [change], "reflect": False}
        _awaiting, applied = (created(colleague.post("/operations", json=asked)) for _ in range(2))
        created(shop.approve(applied, colleague))


def queries(client, path):
    statements = []

    def record(_connection, _cursor, statement, *_rest):
        statements.append(statement)

    db.session.remove()
    event.listen(db.engine(), "before_cursor_execute", record)
    assert client.get(path).status_code == 200, path
    event.remove(db.engine(), "before_cursor_execute", record)
    return sum(statement.startswith("SELECT") for statement in statements)


def count_all(portal):
    lists = [
        ("admin", portal.pages, PAGES + ADMINS_PAGES),
        ("admin", portal.api, API + ADMINS_API),
        ("operator", portal.pages, PAGES),
        ("operator", portal.api, API),
    ]
    counts = {}
    for role, connect, paths in lists:
        client = connect(role)
        counts |= {(role, connect.__name__, path): queries(client, path) for path in paths}
    return counts


def test_longer_lists_take_no_more_queries(bound, drift):
    add_a_row_to_each_list(bound, "first")
    drift.read()
    short = count_all(bound.portal)
    for name in ("second", "third"):
        add_a_row_to_each_list(bound, name)
    assert len(drift.read()["items"]) == 3
    long = count_all(bound.portal)
    assert {where: (short[where], count) for where, count in long.items() if count > short[where]} == {}

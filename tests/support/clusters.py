"""Setting up clusters, repos and grants in the `portal` fixture, through its API."""

from sqlalchemy import select

from app.clusters.models import Cluster
from app.platform import db
from app.platform.audit import Event


def created(response):
    assert response.status_code in (200, 201, 202), response.json
    return response.json


def add_cluster(portal, kubeconfig, name="production", **settings):
    return created(portal.api("admin").post("/clusters", json={"name": name, "kubeconfig": kubeconfig, **settings}))[
        "id"
    ]


def add_repo(portal, remote=None, scope="apps", name="shop"):
    """Without a `remote` from the `gitea` fixture, a record that nothing may connect to."""
    address = remote.remote if remote else "ssh://git@127.0.0.1:1/platform/shop.git"
    record = {"name": name, "remote": address, "branch": "main", "scope": scope}
    repo = created(portal.api("admin").post("/repos", json=record))
    if remote:
        remote.add_deploy_key(repo["public_key"])
    return repo["id"]


def grant(portal, cluster, username="operator", **narrowing):
    path = f"/users/{portal.user(username).id}/grants"
    return created(portal.api("admin").post(path, json={"cluster": cluster, **narrowing}))["id"]


def stored(cluster_id):
    db.session.remove()
    return db.session.get_one(Cluster, cluster_id)


def trail(prefix):
    return list(db.session.scalars(select(Event).where(Event.action.startswith(prefix)).order_by(Event.id)))


def whole_database():
    """As it is stored, so without decrypting."""
    with db.engine().connect() as connection:
        rows = (connection.exec_driver_sql(f"SELECT * FROM {name}").all() for name in db.Base.metadata.tables)
        return "\n".join(str(value) for table in rows for row in table for value in row)


def config_map(name, namespace=None, **metadata):
    metadata = {"name": name, **({"namespace": namespace} if namespace else {}), **metadata}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}

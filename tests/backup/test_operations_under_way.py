"""Operations that release 0.1.0 left in every phase go on after the upgrade.

That release made the backup, and the bundle is its repo at that moment. Each operation turns one ConfigMap red, which
is named after what became of it. The work was stopped just after the push of "pushed" and the write of "applying".
"""

from pathlib import Path

import pytest
from sqlalchemy import update

from app.clusters.models import Cluster
from app.operations.models import Operation
from app.platform import db
from app.repos.models import Repo
from tests.support.clusters import created
from tests.support.commands import succeeds
from tests.support.portal import use_data
from tests.support.shop import SETTINGS, Shop, state

MADE = Path(__file__).with_name("under-way-in-0.1.0.backup")
KEY = "CRH0pL6mKJ2tds4dxd_TzhQNxJK7ch6Yc1TOoryD1wM="  # it guards only a sandbox long gone
NAMESPACE = "test-54c41d4e"
NAMES = ["acknowledged", "missing", "retried", "retried", "proposed", "awaiting", "pushed", "queued", "applying"]


class Restored(Shop):
    """The restored shop, with its cluster and its remote replaced by today's sandbox."""

    def __init__(self, portal, kube_server, gitea):
        self.portal, self.kube, self.namespace, self.cluster = portal, kube_server, NAMESPACE, 1
        self.admin, self.api, self.repo = portal.api("admin"), portal.api("operator"), gitea.create_repo()
        self.repo.push_bundle(MADE.with_suffix(".bundle"))
        db.session.execute(update(Cluster).values(kubeconfig=kube_server.kubeconfig))
        db.session.execute(update(Repo).values(remote=self.repo.remote, host_key=gitea.host_key.strip()))
        db.session.execute(update(Operation).values(planned_at=db.now()))
        db.session.commit()
        self.repo.add_deploy_key(db.session.get_one(Repo, 1).public_key)
        kube_server.create_namespace(NAMESPACE)
        for name in NAMES:
            self.deploy(SETTINGS.replace("settings", name).replace("blue", "blue" if name == "awaiting" else "red"))

    def cards(self):
        return dict(zip(NAMES, self.admin.get("/operations").json["items"][::-1], strict=True))


@pytest.mark.long
def test_they_are_kept_and_finished(portal, kube_server, gitea, database, new_database, tmp_path, monkeypatch):
    monkeypatch.setenv("YEKE_ENCRYPTION_KEY", KEY)
    (tmp_path / "upgraded").mkdir()
    use_data(monkeypatch, tmp_path / "upgraded", new_database(database))
    succeeds("restore", MADE)
    shop = Restored(portal, kube_server, gitea)
    cards = shop.cards()
    assert [card["status"] for card in cards.values()] == [*["done"] * 4, "planned", *["reflecting"] * 2, "applying"]
    assert [name for name, card in cards.items() if card["missing_from_repo"]] == ["missing", "proposed"]
    assert [each["kind"] for each in cards["acknowledged"]["follow_ups"]] == ["acknowledged"]
    assert [state(shop.get({"id": 3})), state(cards["proposed"])[1]] == [("reflected", "retried"), "proposed"]

    assert shop.repo.merge(cards["proposed"]["reflection"]["branch"])
    shop.sweep()
    shop.finish(cards["awaiting"])
    shop.finish(shop.settled(created(shop.act(cards["missing"], "retry"))))
    assert {state(shop.get(card))[0] for name, card in cards.items() if name != "acknowledged"} == {"reflected"}
    assert [name for name in NAMES if "colour: red" not in shop.repo.read(f"apps/{name}.yaml")] == ["acknowledged"]
    subjects = [commit.message.partition("\n")[0] for commit in shop.repo.commits()]
    assert len(subjects) == len(set(subjects))

"""What the watch records of real writes, and what it leaves out."""

from datetime import datetime, timedelta

import pytest
from sqlalchemy import func, select, update

from app.drift import schedule
from app.hand_changes import records
from app.hand_changes.models import HandChange
from app.platform import db
from tests.support.clusters import created, grant, whole_database
from tests.support.drift import listed
from tests.support.portal import text
from tests.support.shop import SETTINGS, WEB

MODE = "spec.template.spec.containers[web].env[MODE]"
WITHOUT_MODE = WEB.partition("          env:")[0]
LOGIN = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {word: first-word}\n"


def summary(items):
    """Oldest first: the tool, each field with its old and new value, and whether it was undone."""
    values = ([(each["field"], each["old"], each["new"]) for each in item["values"]] for item in items)
    return [(item["tool"], own or item["verb"], item["undone"]) for item, own in zip(items, values, strict=True)][::-1]


def patch_as(shop, manager, patch, subresource=""):
    path = shop.kube.path("apps/v1", "Deployment", "web", shop.namespace) + subresource
    headers = {"Content-Type": "application/merge-patch+json"}
    shop.kube.api.call("PATCH", path, patch, params={"fieldManager": manager}, headers=headers)


@pytest.mark.postgresql
@pytest.mark.long
def test_each_change_gets_its_own_time_which_drift_shows_until_a_reconciler_undoes_it(bound, watch, kubectl, drift):
    started = db.now()
    kubectl("scale", "deployment/web", "--replicas=5")
    kubectl("set", "env", "deployment/web", "MODE-")

    items = watch.until(lambda items: len(items) == 2)

    removal = (MODE, {"name": "MODE", "value": "calm"}, None)
    assert summary(items) == [("kubectl", [("spec.replicas", 2, 5)], False), (None, [removal], False)]
    times = {item["fields"][0]: item["at"] for item in items}
    assert started < datetime.fromisoformat(times["spec.replicas"]) < datetime.fromisoformat(times[MODE]) < db.now()
    (found,) = drift.read()["items"]
    assert {each["field"]: each["changed_at"] for each in found["values"]} == times

    bound.deploy(WEB)

    watch.until(lambda items: [item["undone"] for item in items] == [True, True])
    assert (listed(drift.read()), len(watch.items())) == ({}, 2)
    pages = bound.portal.pages("support")
    assert "2 changes by hand were undone" in text(pages.get(drift.path))
    assert f"Deployment {bound.namespace}/web spec.replicas" in text(pages.get("/"))


def test_the_writes_of_yeke_reconcilers_and_controllers_are_not_recorded(bound, watch, kubectl):
    bound.deploy(WITHOUT_MODE.replace("replicas: 2", "replicas: 3"))
    bound.deploy(WEB)
    removal = {"name": "web", "env": [{"name": "MODE", "$patch": "delete"}]}
    bound.run(bound.update({"spec": {"template": {"spec": {"containers": [removal]}}}}), reflect=False)
    bound.run(bound.scale(4), reflect=False)
    patch_as(bound, "kube-controller-manager", {"spec": {"replicas": 6}}, "/scale")
    patch_as(bound, "cert-manager", {"metadata": {"labels": {"issued": "yes"}}})
    patch_as(bound, "cert-manager", {"metadata": {"labels": {"issued": None}}})
    kubectl("rollout", "restart", "deployment/web")
    bound.run(bound.create("ConfigMap", "extra"), reflect=False)
    bound.run(bound.delete("ConfigMap", "extra"), reflect=False)

    watch.caught_up("ConfigMap", "settings")
    watch.caught_up()

    assert db.session.scalar(select(func.count()).select_from(HandChange)) == 0


def test_later_writes_to_a_field_continue_or_end_its_record(bound, watch, kubectl):
    def scaled_to(*counts):
        for count in counts:
            bound.patch_by_hand({"spec": {"replicas": count}})
        return [(values[0][1:], is_undone) for _, values, is_undone in summary(watch.caught_up())]

    assert scaled_to(5, 7) == [((2, 7), False)]
    assert scaled_to(2) == []
    assert scaled_to(5) == [((2, 5), False)]
    kubectl.send(WEB)  # applying the manifest is what a reconciler does
    assert scaled_to() == [((2, 5), True)]
    assert scaled_to(6) == [((2, 6), False)]
    bound.deploy(WEB)
    bound.deploy(WEB.replace("replicas: 2", "replicas: 6"))  # someone has committed it
    assert scaled_to() == []
    assert scaled_to(8) == [((6, 8), False)]
    patch_as(bound, "kube-controller-manager", {"spec": {"replicas": 3}}, "/scale")
    assert scaled_to() == []


def test_a_change_brings_about_a_read_which_ends_the_records_that_the_repo_has(bound, watch, drift, monkeypatch):
    monkeypatch.setattr(schedule, "PAUSE", timedelta())
    drift.read()
    bound.repo.commit({"apps/web.yaml": WEB.replace("replicas: 2", "replicas: 5")})
    bound.patch_by_hand({"spec": {"replicas": 5}})
    bound.patch_by_hand({"data": {"colour": "red"}}, "ConfigMap", "settings")
    watch.until(lambda items: len(items) == 2)
    assert "2 objects differ" in text(bound.portal.pages("support").get("/"))

    schedule.read_next()
    read_at = drift.get()["read_at"]
    schedule.read_next()

    assert (listed(drift.get()), drift.get()["read_at"]) == ({"ConfigMap settings": {"data.colour"}}, read_at)
    assert [item["fields"] for item in watch.items()] == [["data.colour"]]


def test_a_deletion_counts_only_once_it_is_known_not_to_be_a_pruning(bound, watch, kubectl, drift):
    bound.deploy(SETTINGS.replace("settings", "pruned"), SETTINGS.replace("settings", "other"))
    kubectl("delete", "configmap", "settings", "pruned")
    assert watch.caught_up("ConfigMap", "other") == []

    drift.read()
    assert [(item["name"], item["verb"], item["undone"]) for item in watch.items()] == [("settings", "delete", False)]

    bound.deploy(SETTINGS)
    watch.until(lambda items: [item["undone"] for item in items] == [True])


def test_a_declared_secret_is_watched_without_its_values(bound, watch, kubectl, drift):
    bound.repo.commit({"apps/login.yaml": LOGIN})
    kubectl.send(LOGIN)
    drift.read()
    assert "Secret" in watch.reach("watching")["kinds"]

    kubectl.patch("secret/login", {"stringData": {"word": "second-word"}})

    (item,) = watch.until(bool)
    assert summary([item]) == [("kubectl-patch", [("data.word", "********", "******** (changed)")], False)]
    record = db.session.get_one(HandChange, item["id"])
    stored = f"{record.before} {record.after} {whole_database()}"
    assert not any(word in stored for word in ("first-word", "second-word", "Zmlyc3Q", "c2Vjb25k", "digest-"))
    assert "does not store Secret values" in bound.api.post(f"{watch.path}/{item['id']}/keep").json["detail"]


@pytest.mark.postgresql
def test_records_keep_to_grants_and_expire(bound, watch, monkeypatch):
    bound.portal.add_user("neighbour", "operator")
    grant(bound.portal, bound.cluster, "neighbour", namespaces=["elsewhere"])
    neighbour = bound.portal.api("neighbour")
    for label in "abc":
        bound.patch_by_hand({"metadata": {"labels": {label: "set"}}})
    newest, middle, oldest = watch.until(lambda items: len(items) == 3)

    assert watch.items(neighbour) == []
    assert neighbour.post(f"{watch.path}/{newest['id']}/keep").status_code == 404
    assert neighbour.delete(f"{watch.path}/{newest['id']}").status_code == 404
    first = created(bound.api.get(f"{watch.path}?limit=2&kind=Deployment&name=web"))
    assert (first["items"], first["next"]) == ([newest, middle], str(oldest["id"]))

    db.session.execute(update(HandChange).filter_by(id=middle["id"]).values(at=db.now() - records.KEPT_FOR))
    db.session.commit()
    assert watch.items() == [newest, oldest]
    monkeypatch.setattr(records, "MOST_PER_CLUSTER", 2)
    records.forget_old()
    assert db.session.scalars(select(HandChange.id)).all() == [newest["id"]]

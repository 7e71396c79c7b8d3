"""Who owns what Yeke wrote. `tests/reconcilers` shows what the real reconcilers make of that."""

import json

import pytest
import yaml

from app.adapters.cluster import Kube, Unreachable
from app.kube import Key
from app.kube.identity import LAST_APPLIED
from app.kube.managers import Ownership
from app.operations import proving
from app.operations.models import Operation
from app.operations.recovery import rechecks
from app.platform import db
from tests.support.clusters import created
from tests.support.drift import listed
from tests.support.shop import SETTINGS, WEB, note_codes, state

POD = ("spec", "template", "spec")
CONTAINER = (*POD, "containers", Key((("name", "web"),)))
REPLICAS = ("spec", "replicas")


def variable(name):
    return (*CONTAINER, "env", Key((("name", name),)), "value")


def in_container(**fields):
    return {"spec": {"template": {"spec": {"containers": [{"name": "web", **fields}]}}}}


def set_variable(shop, name, **more):
    return shop.run(shop.update(in_container(env=[{"name": name, "value": "set"}])), **more)


def owners(shop, path, kind="Deployment", name="web"):
    return [manager.name for manager in Ownership(shop.live(kind, name)).authors(path)]


def managers(shop, kind="Deployment", name="web"):
    return {manager.name for manager in Ownership(shop.live(kind, name)).managers}


def handovers(shop):
    return shop.admin.get("/audit?action=cluster.handed_over").json["items"]


def look_again(shop, operation):
    shop.make_due(operation, finished_at=db.now() - rechecks.SELF_HEAL)
    shop.sweep()
    return shop.get(operation)


def is_followed_up(operation):
    db.session.remove()
    return db.session.get_one(Operation, operation["id"]).write.check_at is not None


@pytest.fixture
def earlier_version():
    """Until `undo()`, operations end as they did before there was a hand-over."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("app.operations.commit.handover.after_reflection", lambda operation: True)
        yield patch


@pytest.mark.postgresql
@pytest.mark.long
def test_only_what_the_repo_has_goes_to_the_reconciler(bound, drift):
    set_variable(bound, "UNREFLECTED", reflect=False)
    before = bound.live()

    done = bound.run(bound.update(in_container(livenessProbe={"httpGet": {"port": 80}})))

    assert owners(bound, (*CONTAINER, "livenessProbe", "httpGet", "port")) == ["reconciler"]
    assert owners(bound, (*CONTAINER, "livenessProbe", "periodSeconds")) == []
    assert owners(bound, variable("UNREFLECTED")) == ["yeke"]
    assert bound.live()["metadata"]["generation"] == before["metadata"]["generation"] + 1
    assert listed(drift.read()) == {"Deployment web": {"spec.template.spec.containers[web].env[UNREFLECTED]"}}
    assert note_codes(look_again(bound, done)) == []
    assert [(each["operation"], each["details"]["manager"]) for each in handovers(bound)] == [
        (done["id"], "reconciler")
    ]
    assert not is_followed_up(done)


def test_a_later_unreflected_value_stays_yekes(bound, drift):
    first = created(bound.approve(bound.plan(bound.scale(3))))
    created(bound.approve(created(bound.ask(bound.scale(4), reflect=False))))

    assert state(bound.settled(first)) == ("reflected", None)
    assert listed(drift.read()) == {"Deployment web": {"spec.replicas"}}
    assert owners(bound, REPLICAS) == ["yeke"]


def test_a_map_that_is_owned_whole_stays_while_it_holds_a_key_that_the_repo_lacks(bound, drift):
    bound.patch_by_hand({"spec": {"template": {"spec": {"nodeSelector": {"zone": "a"}}}}})

    done = bound.run(bound.update({"spec": {"template": {"spec": {"nodeSelector": {"disk": "ssd"}}}}}))

    assert state(done) == ("reflected", None)
    assert owners(bound, (*POD, "nodeSelector")) == ["yeke"]
    assert listed(drift.read()) == {"Deployment web": {"spec.template.spec.nodeSelector.zone"}}


def test_a_handover_whose_job_is_lost_happens_even_after_git_has_dropped_the_field(bound, monkeypatch):
    with monkeypatch.context() as crash:
        crash.setattr("app.operations.outcomes.enqueue", lambda *_: None)
        set_variable(bound, "DEBUG")
    bound.repo.commit({"apps/web.yaml": WEB})
    assert owners(bound, variable("DEBUG")) == ["yeke"]

    bound.sweep()
    bound.deploy(WEB)

    assert bound.live()["spec"]["template"]["spec"]["containers"][0]["env"] == [{"name": "MODE", "value": "calm"}]


def test_the_card_says_that_a_handover_failed_until_it_succeeds(bound, monkeypatch):
    plan = bound.plan(bound.scale(5))
    created(bound.approve(plan))

    def time_out(*_, **__):
        raise Unreachable("cluster_unreachable.removed", name="production")

    with monkeypatch.context() as outage:
        outage.setattr(Kube, "patch", time_out)
        done = bound.settled(plan)
    assert (state(done), note_codes(done), owners(bound, REPLICAS)) == (
        ("reflected", None),
        ["not_handed_over"],
        ["yeke"],
    )
    assert "could not hand Deployment" in done["reflection"]["notes"][0]["message"]

    assert (note_codes(look_again(bound, done)), owners(bound, REPLICAS)) == ([], ["reconciler"])


def test_a_write_by_someone_else_in_between_is_not_lost(bound, monkeypatch):
    plan, real = bound.plan(bound.scale(5)), Kube.patch
    created(bound.approve(plan))

    def after_a_rival(*arguments, **options):
        bound.patch_by_hand({"metadata": {"labels": {"rival": "yes"}}})
        monkeypatch.setattr(Kube, "patch", real)
        return real(*arguments, **options)

    monkeypatch.setattr(Kube, "patch", after_a_rival)
    bound.portal.work()

    assert owners(bound, REPLICAS) == ["reconciler"]
    assert owners(bound, ("metadata", "labels", "rival")) == ["python-requests"]


@pytest.mark.long
def test_a_drift_read_hands_over_what_an_earlier_version_left(bound, drift, kubectl, earlier_version):
    set_variable(bound, "REVERTED")
    bound.repo.commit({"apps/web.yaml": WEB})
    set_variable(bound, "REFLECTED")
    kubectl("set", "env", "deployment/web", "ADOPTED=set")
    (item,) = drift.read()["items"]
    drift.adopt(item | {"fields": [field for field in item["fields"] if "ADOPTED" in field]})
    bound.run(bound.scale(5))
    bound.repo.commit({"apps/web.yaml": bound.repo.read("apps/web.yaml").replace("replicas: 5", "replicas: 6")})
    bound.run(bound.create("ConfigMap", "extra", data={"a": "b"}))
    bound.deploy(bound.repo.read("apps/extra.yaml"))
    earlier_version.undo()

    found = listed(drift.read())

    assert found == {"Deployment web": {"spec.replicas", "spec.template.spec.containers[web].env[REVERTED]"}}
    assert [owners(bound, path) for path in (variable("REFLECTED"), variable("ADOPTED"), REPLICAS)] == [
        ["reconciler"]
    ] * 3
    assert owners(bound, variable("REVERTED")) == ["yeke"]
    assert managers(bound, "ConfigMap", "extra") == {"reconciler"}
    count = len(handovers(bound))
    assert (listed(drift.read()), len(handovers(bound))) == (found, count)


def test_a_change_that_someone_committed_by_hand_is_handed_over_by_the_next_read(bound, drift):
    bound.run(bound.scale(5), reflect=False)
    bound.repo.commit({"apps/web.yaml": WEB.replace("replicas: 2", "replicas: 5")})

    assert (drift.read()["items"], owners(bound, REPLICAS)) == ([], ["reconciler"])


@pytest.mark.parametrize("how", ["apply", "apply --server-side"])
@pytest.mark.long
def test_kubectl_is_put_in_charge_where_it_deploys_the_repo(bound, kubectl, how):
    manifest = SETTINGS.replace("settings", "flags") + "  size: large\n"
    bound.repo.commit({"apps/flags.yaml": manifest})
    kubectl.send(manifest, *how.split())
    bound.run(bound.update({"data": {"added": "here"}}, "ConfigMap", "flags"))

    kubectl.send(manifest, *how.split())

    assert bound.live("ConfigMap", "flags")["data"] == {"colour": "blue", "size": "large"}


@pytest.mark.long
def test_a_new_object_waits_for_its_reconciler_as_if_kubectl_had_applied_it(bound, drift):
    done = bound.run(bound.create("Service", "web", spec={"ports": [{"port": 80}], "selector": {"app": "web"}}))

    applied = json.loads(bound.live("Service")["metadata"]["annotations"][LAST_APPLIED])
    assert applied["spec"] == yaml.safe_load(bound.repo.read(done["reflection"]["files"][0]))["spec"]
    assert (managers(bound, "Service"), drift.read()["items"]) == ({"kubectl-yeke"}, [])
    look_again(bound, done)
    assert is_followed_up(done)

    bound.deploy(bound.repo.read(done["reflection"]["files"][0]))
    look_again(bound, done)

    assert (managers(bound, "Service"), is_followed_up(done)) == ({"reconciler"}, False)


def test_a_new_object_too_large_for_the_annotation_goes_without(bound):
    done = bound.run(bound.create("ConfigMap", "large", data={"text": "x" * 300_000}))

    assert (note_codes(done), managers(bound, "ConfigMap", "large")) == ([], {"kubectl-yeke"})
    assert "annotations" not in bound.live("ConfigMap", "large")["metadata"]


@pytest.mark.long
def test_a_new_object_whose_commit_is_reverted_before_any_reconciler_saw_it_is_drift(bound, drift):
    done = bound.run(bound.create("ServiceAccount", "robot"))
    bound.repo.commit(dict.fromkeys(done["reflection"]["files"]))

    assert [(item["name"], item["situation"]) for item in drift.read()["items"]] == [("robot", "undeclared")]


def test_a_program_that_applies_only_its_own_label_is_given_nothing(bound, kubectl):
    done = bound.run(bound.create("ConfigMap", "extra", data={"a": "b"}))
    marked = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: extra, labels: {backup: daily}}"

    for _ in range(2):
        bound.deploy(marked)
        look_again(bound, done)

    assert bound.live("ConfigMap", "extra")["data"] == {"a": "b"}


def test_the_engine_is_told_who_set_the_live_fields(bound, kubectl, monkeypatch):
    kubectl.send(SETTINGS)
    asked, real = [], proving.reflect
    monkeypatch.setattr(proving, "reflect", lambda *given, **more: asked.extend(given[2]) or real(*given, **more))

    plan = bound.plan(bound.colour("red"))

    ownership = Ownership(asked[0].before)
    assert "reconciler" in [manager.name for manager in ownership.authors(("data", "colour"))]
    assert ownership.last_applied["data"] == {"colour": "blue"}
    assert not any(word in json.dumps(plan) for word in ("managedFields", LAST_APPLIED))

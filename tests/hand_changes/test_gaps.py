"""The watch outlasts what goes wrong, and says what it missed."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, update

from app.hand_changes import coverage, streams, watcher
from app.hand_changes.models import Watch
from app.platform import db
from tests.support.clusters import add_cluster, grant
from tests.support.demo import eventually
from tests.support.portal import text


def holder():
    return db.session.scalar(select(Watch.holder))


def messages(state):
    return [(gap["message"].partition(".")[0], gap["to"] is not None) for gap in state["gaps"]]


@pytest.mark.postgresql
@pytest.mark.long
def test_one_worker_watches_and_another_takes_over_when_it_is_lost(bound_to_nowhere, watching):
    shop, lost = bound_to_nowhere, ("No worker watched the cluster", False)
    first = watching(shop)
    name = holder()
    second = watching(shop)
    assert (holder(), second.watcher._clusters, first.tick()["gaps"]) == (name, {}, [])

    db.session.execute(update(Watch).values(alive_at=db.now() - coverage.TERM))  # it has been silent for that long
    db.session.commit()
    state = shop.api.get(first.path).json["watch"]
    assert (state["status"], messages(state)) == ("interrupted", [lost])

    assert messages(second.reach("watching")) == [(lost[0], True)]
    first.tick()
    assert (holder() != name, first.watcher._clusters) == (True, {})
    shop.patch_by_hand({"spec": {"replicas": 5}})
    assert len(second.caught_up()) == 1
    assert "1 gap in the last week" in text(shop.portal.pages("support").get(f"/clusters/{shop.cluster}/drift"))

    second.watcher.close()
    assert first.reach("watching")
    shop.admin.delete(f"/clusters/{shop.cluster}/binding")
    assert (first.tick()["status"], first.watcher._clusters, holder()) == ("off", {}, None)


def test_a_claimed_cluster_is_not_watched_until_its_streams_have_listed(bound_to_nowhere, watching, monkeypatch):
    shop, connect, shown = bound_to_nowhere, watcher.connect, []
    shop.bind(kinds=["Deployment"])

    def look_then_connect(cluster):
        with ThreadPoolExecutor(1) as other:  # a thread of its own sees only what is committed
            reply = other.submit(shop.api.get, f"/clusters/{shop.cluster}/hand-changes").result()
        shown.append(reply.json["watch"]["status"])
        return connect(cluster)

    monkeypatch.setattr(watcher, "connect", look_then_connect)
    watching(shop).watcher.close()
    watching(shop)

    assert shown == ["starting", "interrupted"]


def test_what_the_credential_may_not_watch_is_a_gap_and_the_rest_is_watched(bound_to_nowhere, watching):
    """It has rights in one of several bound namespaces, so the watch of the whole cluster is refused too."""
    shop, others = bound_to_nowhere, ["other-1", "other-2", "other-3"]
    rules = [
        {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["list", "watch"]},
        {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["list"]},
    ]
    shop.admin.delete(f"/clusters/{shop.cluster}/binding")
    shop.cluster = add_cluster(shop.portal, shop.kube.limited_kubeconfig(rules, shop.namespace), "limited")
    grant(shop.portal, shop.cluster, namespaces=[shop.namespace])
    shop.bind(namespaces=[shop.namespace, *others], kinds=["Deployment", "ConfigMap"])
    watch = watching(shop, "interrupted")

    def lasting(state):
        return {gap["namespace"]: gap["message"].split(".")[0] for gap in state["gaps"] if gap["to"] is None}

    own = {shop.namespace: "The cluster's credential may not watch ConfigMap"}
    theirs = dict.fromkeys(others, "The cluster's credential may not watch ConfigMap, Deployment")
    db.session.execute(update(Watch).values(declared_kinds=["Certificate.cert-manager.io"]))  # not in the binding
    db.session.commit()
    eventually(lambda: lasting(watch.tick()) == own | theirs)
    assert watch.tick()["kinds"] == ["ConfigMap", "Deployment.apps"]
    eventually(lambda: watch.watcher._clusters[shop.cluster].streams["Deployment.apps", shop.namespace].gap is None)
    assert lasting(shop.api.get(watch.path).json["watch"]) == own
    assert watch.caught_up() == []


def test_after_an_expired_version_a_new_list_finds_what_changed(bound_to_nowhere, watching, kubectl):
    """The kind is new, since the server certainly has none of its events from before that."""
    shop, kind = bound_to_nowhere, "Beacon.watch.example.com"
    shop.kube.define_kinds({"Beacon": "watch.example.com/v1"})
    shop.deploy(
        {"apiVersion": "watch.example.com/v1", "kind": "Beacon", "metadata": {"name": "a"}, "spec": {"size": 1}}
    )
    shop.bind(kinds=[kind])
    watch = watching(shop)
    running = watch.watcher._clusters[shop.cluster].streams
    ((key, old),) = running.items()
    old.stop()
    kubectl.patch(f"{kind}/a", {"spec": {"size": 2}}, "merge")

    # The same stream, had it been away for longer than the server keeps events.
    running[key] = new = streams.Stream(shop.cluster, old._kube, *key, None, None)
    new._kind, new._objects, new._version, new._heard_at = old._kind, old._objects, "1", db.now() - coverage.TERM
    new.start()

    assert [item["fields"] for item in watch.until(bool)] == [["spec.size"]]
    expired = "The cluster no longer had the events of Beacon, so Yeke listed those objects again"
    assert messages(watch.reach("watching")) == [(expired, True)]


@pytest.mark.long
def test_the_watch_goes_on_after_the_api_server_has_restarted(bound_to_nowhere, watching):
    shop = bound_to_nowhere
    watch = watching(shop)

    with shop.kube.stopped():
        assert "The cluster did not answer" in watch.reach("interrupted")["gaps"][0]["message"]
        time.sleep(streams.SHORTEST_GAP.total_seconds())  # a quick restart would count as a reconnection
    shop.patch_by_hand({"spec": {"replicas": 5}})

    assert [item["fields"] for item in watch.until(bool)] == [["spec.replicas"]]
    assert any("did not answer" in gap["message"] and gap["to"] for gap in watch.reach("watching")["gaps"])
    assert len(watch.caught_up()) == 1


def test_a_kind_that_is_not_installed_is_no_gap_and_a_setting_turns_the_watch_off(bound_to_nowhere, watching):
    watch = watching(bound_to_nowhere)
    db.session.execute(update(Watch).values(declared_kinds=["Unknown.example.com", "Application.argoproj.io"]))
    db.session.commit()

    state = watch.reach("watching")

    assert (state["kinds"], state["gaps"]) == (list(coverage.USUAL_KINDS), [])

    bound_to_nowhere.portal.configure(watch=False)

    assert (watch.tick()["status"], watch.watcher._clusters, holder()) == ("off", {}, None)

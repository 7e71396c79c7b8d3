"""One card commits a change that was made by hand, and applies again what the cluster has lost."""

import pytest

from tests.support.clusters import trail
from tests.support.drift import listed
from tests.support.portal import html
from tests.support.shop import SETTINGS, WEB, note_codes, state

PROBE = {"name": "web", "livenessProbe": {"httpGet": {"port": 80}}}
WITH_PROBE = {"spec": {"template": {"spec": {"containers": [PROBE]}}}}
KEPT = (
    WEB.replace("replicas: 2", "replicas: 5")
    + "          livenessProbe:\n            httpGet:\n              port: 80\n"
)


@pytest.mark.long
def test_what_is_still_in_the_cluster_is_only_committed_and_without_the_servers_defaults(bound, watch, kubectl, drift):
    kubectl("scale", "deployment/web", "--replicas=5")
    kubectl.patch("deployment/web", WITH_PROBE)
    probe, scale = watch.until(lambda items: len(items) == 2)
    generation = bound.live()["metadata"]["generation"]
    assert probe["fields"] == ["spec.template.spec.containers[web].livenessProbe"]

    done = bound.finish(watch.keep(probe, also=[scale["id"]], reason="The sale"))

    assert (state(done), note_codes(done), bound.repo.read("apps/web.yaml")) == (("reflected", None), [], KEPT)
    assert (bound.live()["metadata"]["generation"], watch.items(), listed(drift.read())) == (generation, [], {})
    assert [event.details["tool"] for event in trail("drift.kept")] == ["kubectl", "kubectl-patch"]
    assert bound.api.post(f"{watch.path}/{probe['id']}/keep").status_code == 404


def test_a_change_that_was_undone_in_part_is_applied_again_and_committed_whole(bound, watch, kubectl, drift):
    kubectl.patch("deployment/web", {"spec": WITH_PROBE["spec"] | {"replicas": 5}})
    bound.deploy(WEB)
    watch.until(lambda items: items and items[0]["undone"])
    pages = bound.portal.pages("operator")

    card = pages.post(html(pages.get(drift.path)).select_one("#by-hand form")["action"]).location
    plan = bound.settled({"id": card.rpartition("/")[2]})
    assert (bound.replicas(), len(watch.items())) == (2, 1)
    done = bound.finish(bound.replan(plan))

    assert (state(done), note_codes(done), bound.repo.read("apps/web.yaml")) == (("reflected", None), [], KEPT)
    assert (bound.replicas(), watch.caught_up()) == (5, [])


@pytest.mark.long
def test_a_creation_and_an_undone_deletion_are_kept(bound, watch, kubectl):
    kubectl("create", "configmap", "extra", "--from-literal=size=1")
    kubectl.patch("configmap/extra", {"data": {"size": "2"}})
    kubectl("delete", "configmap", "settings")
    bound.deploy(SETTINGS)
    deletion, creation = watch.until(lambda items: len(items) == 2)
    assert bound.api.post(f"{watch.path}/{deletion['id']}/keep", json={"also": [creation["id"]]}).status_code == 422

    assert [state(bound.finish(watch.keep(item))) for item in (creation, deletion)] == [("reflected", None)] * 2

    assert (sorted(bound.repo.paths()), bound.live("ConfigMap", "settings")) == (
        ["apps/extra.yaml", "apps/web.yaml"],
        None,
    )
    assert 'size: "2"' in bound.repo.read("apps/extra.yaml")
    assert watch.caught_up("ConfigMap", "extra") == []

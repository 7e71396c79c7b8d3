"""The sandbox's controllers are real. It has no kubelet, so the tests write a pod's status and events as one would."""

import pytest

from tests.support.clusters import created
from tests.support.demo import eventually
from tests.support.portal import html, text
from tests.support.shop import WEB

READY = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}


def pods(shop, image, count):
    def find():
        listed = shop.kube.api.call("GET", f"/api/v1/namespaces/{shop.namespace}/pods")["items"]
        found = [pod for pod in listed if pod["spec"]["containers"][0]["image"] == image]
        return len(found) >= count and found

    return eventually(find)


def report(shop, pod, status):
    path = shop.kube.path("v1", "Pod", pod["metadata"]["name"], shop.namespace)
    reply = shop.kube.api.patch(
        f"{path}/status", json={"status": status}, headers={"Content-Type": "application/merge-patch+json"}
    )
    assert reply.ok, reply.text


def fail_to_pull(shop, pod):
    waiting = {"reason": "ImagePullBackOff", "message": "<b>no such tag</b>"}
    container = {"name": "web", "image": "", "imageID": "", "ready": False, "restartCount": 0}
    report(shop, pod, {"containerStatuses": [container | {"state": {"waiting": waiting}}]})
    about = {"kind": "Pod", **{key: pod["metadata"][key] for key in ("name", "namespace", "uid")}}
    event = {"metadata": {"generateName": "pull-"}, "involvedObject": about, "type": "Warning", "reason": "Failed"}
    shop.kube.api.call("POST", f"/api/v1/namespaces/{shop.namespace}/events", event | {"message": "Cannot pull"})


def set_image(shop, image, kind="Deployment", name="web"):
    patch = {"spec": {"template": {"spec": {"containers": [{"name": "web", "image": image}]}}}}
    return shop.run(shop.update(patch, kind, name, apiVersion="apps/v1"))


def rollout(shop, operation, state):
    def find():
        (found,) = created(shop.api.get(f"/operations/{operation['id']}/rollout"))["items"]
        return found["state"] == state and found

    return eventually(find)


def test_a_stuck_rollout_says_why_and_offers_the_revert_and_the_cure_is_not_called_stuck(shop):
    broken = set_image(shop, "shop/web:typo")
    fail_to_pull(shop, pods(shop, "shop/web:typo", 1)[0])
    stuck = rollout(shop, broken, "stuck")
    assert ("ImagePullBackOff" in stuck["message"], stuck["desired"]) == (True, 2)
    assert [event["message"] for event in stuck["events"]] == ["Cannot pull"]
    operator, part = shop.portal.pages("operator"), f"/operations/{broken['id']}/rollout"
    assert html(operator.get(f"/operations/{broken['id']}")).select_one("#rollout [hx-get]")["hx-get"] == part
    assert all(words in text(operator.get(part)) for words in ("<b>no such tag</b>", "Plan a revert"))
    assert "Plan a revert" not in text(shop.portal.pages("support").get(part))

    address = f"api_version=apps/v1&kind=Deployment&namespace={shop.namespace}&name=web"
    page = html(operator.get(f"/clusters/{shop.cluster}/object/activity?{address}"))
    assert "ImagePullBackOff" in page.select_one("#pods tr").text
    assert "Cannot pull" in page.select_one("#events").text
    assert page.select_one("#operations a")["href"] == f"/operations/{broken['id']}"

    cure = set_image(shop, "shop/web:1.5")
    pods(shop, "shop/web:1.5", 1)
    assert rollout(shop, cure, "rolling")["message"] is None


def test_it_is_ready_once_kubectl_says_so_too(shop, kubectl):
    done = shop.run(shop.scale(3), shop.colour("red"))
    assert rollout(shop, done, "rolling")["ready"] == 0
    for pod in pods(shop, "shop/web:1.4", 3):
        report(shop, pod, READY)
    assert [rollout(shop, done, "ready")[name] for name in ("desired", "updated", "ready")] == [3, 3, 3]
    assert "successfully rolled out" in kubectl("rollout", "status", "deployment/web", "--watch=false")
    shop.run(shop.delete("Deployment", "web"))
    assert "no longer" in rollout(shop, done, "unknown")["message"]


@pytest.mark.long
@pytest.mark.parametrize("strategy", ["RollingUpdate", "OnDelete"])
def test_a_stateful_set_is_judged_by_its_updated_pods(shop, strategy):
    spec = f"replicas: 1\n  podManagementPolicy: Parallel\n  updateStrategy: {{type: {strategy}}}"
    shop.deploy(WEB.replace("Deployment", "StatefulSet").replace("replicas: 2", spec).replace("web:1.4", "db:1"))
    report(shop, pods(shop, "shop/db:1", 1)[0], READY)
    done = set_image(shop, "shop/db:2", "StatefulSet")
    if strategy == "RollingUpdate":
        fail_to_pull(shop, pods(shop, "shop/db:2", 1)[0])
    assert rollout(shop, done, "stuck" if strategy == "RollingUpdate" else "paused")["message"]

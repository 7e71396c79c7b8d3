"""An adoption commits the live values that were chosen, and nothing of the server's."""

import random

import pytest
import yaml

from tests.support.clusters import created
from tests.support.drift import choosing, listed
from tests.support.shop import WEB, state

CONTAINER = "spec.template.spec.containers[web]"


def in_the_pod(**spec):
    return {"spec": {"template": {"spec": spec}}}


@pytest.mark.long
def test_one_field_is_adopted_and_goes_at_once_while_the_others_stay(drift, bound):
    bound.patch_by_hand({"spec": {"replicas": 3, "minReadySeconds": 5}})
    (item,) = drift.read()["items"]
    version = bound.live()["metadata"]["generation"]
    operation = drift.adopt(item | {"fields": ["spec.replicas"]})
    assert (operation["purpose"], state(operation)) == ("adoption", ("reflected", None))
    assert bound.repo.read("apps/web.yaml") == WEB.replace("replicas: 2", "replicas: 3")
    assert bound.live()["metadata"]["generation"] == version
    events = {event["action"]: event for event in bound.admin.get("/audit?text=deployment/web").json["items"]}
    assert {"operation.approved", "operation.reflection"} < set(events)
    made = next(
        each
        for each in bound.live()["metadata"]["managedFields"][::-1]
        if each["operation"] == "Update" and "subresource" not in each
    )
    assert events["drift.adopted"]["details"] == {
        "object": f"Deployment {bound.namespace}/web",
        "fields": ["spec.replicas"],
        "tool": made["manager"],
        "changed_at": made["time"].replace("Z", "+00:00"),
    }
    assert listed(drift.get()) == listed(drift.read()) == {"Deployment web": {"spec.minReadySeconds"}}


@pytest.mark.long
def test_added_parts_come_without_their_defaults(drift, bound):
    probe = {"httpGet": {"path": "/up", "port": 80}, "periodSeconds": 5}
    helper = {"name": "helper", "image": "helper:1", "ports": [{"containerPort": 90}]}
    volumes = [{"name": "scratch", "emptyDir": {}}, {"name": "settings", "configMap": {"name": "settings"}}]
    containers = [{"name": "web", "livenessProbe": probe}, helper]
    bound.patch_by_hand(in_the_pod(containers=containers, volumes=volumes, serviceAccountName="default"))
    drift.adopt(*drift.read()["items"])
    expected = yaml.safe_load(WEB)
    pod = expected["spec"]["template"]["spec"]
    pod |= {"volumes": volumes, "serviceAccountName": "default"}
    pod["containers"] = [pod["containers"][0] | {"livenessProbe": probe}, helper]
    assert yaml.safe_load(bound.repo.read("apps/web.yaml")) == expected
    assert drift.read()["items"] == []


@pytest.mark.long
def test_a_list_without_keys_keeps_the_repos_spelling_of_its_other_items(drift, bound, kubectl, queues):
    queue = "apiVersion: drift.example.com/v1\nkind: Queue\nmetadata:\n  name: q\nspec:\n  consumers:\n"
    queue += "    - topic: a\n    - topic: b\n      batch: 10\n"
    bound.repo.commit({"apps/queue.yaml": queue})
    bound.deploy(queue)
    kubectl.patch("queue/q", [{"op": "add", "path": "/spec/consumers/-", "value": {"topic": "c"}}], "json")
    drift.adopt(*drift.read()["items"])
    assert bound.repo.changed_lines() == ["+    - topic: c"]


@pytest.mark.parametrize(("sent", "live"), [("on", "true"), ('"on"', "on")], ids=["by kubectl", "as it is spelt"])
@pytest.mark.long
def test_a_bare_key_is_no_drift_in_either_spelling_and_keeps_its_own(drift, bound, kubectl, sent, live):
    flags = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: flags\ndata:\n  {}: green\n"
    bound.repo.commit({"apps/flags.yaml": flags.format("on")})
    kubectl.send(flags.format(sent))
    assert bound.live("ConfigMap", "flags")["data"] == {live: "green"}
    assert drift.read()["items"] == []

    kubectl.patch("configmap/flags", {"data": {live: "amber"}})
    report = drift.read()
    assert listed(report) == {"ConfigMap flags": {f"data.{live}"}}
    drift.adopt(*report["items"])
    assert bound.repo.changed_lines() == ["-  on: green", "+  on: amber"]
    assert drift.read()["items"] == []


@pytest.mark.long
def test_a_new_object_comes_without_defaults_allocations_or_a_controllers_additions(drift, bound, kubectl):
    bound.repo.commit({"apps/old.yaml": "apiVersion: v1\nkind: Service\nmetadata:\n  name: old\n"})
    kubectl("expose", "deployment/web", "--port=80", "--type=NodePort")
    kubectl("expose", "deployment/web", "--name=headless", "--port=80", "--target-port=8080", "--cluster-ip=None")
    kubectl("create", "deployment", "extra", "--image=extra:1", "--replicas=0")
    before = set(bound.repo.paths())
    drift.adopt(*(item for item in drift.read()["items"] if item["situation"] == "undeclared"))
    added = [yaml.safe_load(bound.repo.read(path)) for path in set(bound.repo.paths()) - before]
    labels = {"app": "extra"}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "extra", "image": "extra:1"}]}}
    assert {obj["metadata"]["name"]: obj["spec"] for obj in added} == {
        "web": {"type": "NodePort", "ports": [{"port": 80}], "selector": {"app": "web"}},
        "headless": {"clusterIP": "None", "ports": [{"port": 80, "targetPort": 8080}], "selector": {"app": "web"}},
        "extra": {"replicas": 0, "selector": {"matchLabels": labels}, "template": template},
    }
    assert {key for obj in added for key in obj["metadata"]} <= {"name", "namespace", "labels"}
    assert listed(drift.read()) == {"Service old": set()}


def test_an_operations_changes_are_adopted_before_any_read(drift, bound):
    new = bound.create("Service", "new", spec={"type": "ClusterIP", "ports": [{"port": 80}]})
    bound.run(bound.scale(3), bound.delete("ConfigMap", "settings"), new, reflect=False)
    drift.adopt(*drift.get()["items"])
    (path,) = set(bound.repo.paths()) - {"apps/web.yaml"}
    assert yaml.safe_load(bound.repo.read(path))["spec"] == new["object"]["spec"]
    assert bound.repo.read("apps/web.yaml") == WEB.replace("replicas: 2", "replicas: 3")
    assert drift.get()["items"] == drift.read()["items"] == []


def test_a_value_that_moved_since_planning_is_not_committed(drift, bound):
    bound.patch_by_hand({"spec": {"replicas": 3}})
    (item,), head = drift.read()["items"], bound.repo.head()
    operation = drift.plan_adoption(item)
    bound.deploy(WEB)
    assert bound.approve(operation).status_code == 409
    assert bound.api.post(f"{drift.path}/adopt", json=choosing([item])).status_code == 409
    assert bound.repo.head() == head


@pytest.mark.long
def test_a_generated_object_is_followed_across_its_new_name(drift, bound, kubectl, tmp_path):
    mounted = WEB + "          envFrom:\n            - configMapRef: {name: tuning}\n"
    kustomization = "resources: [web.yaml]\nconfigMapGenerator:\n  - name: tuning\n    literals: [size=1]\n"
    bound.repo.commit({"apps/web.yaml": mounted, "apps/kustomization.yaml": kustomization})
    bound.repo.export(tmp_path)
    bound.deploy(kubectl("kustomize", tmp_path / "apps"))
    name = bound.live()["spec"]["template"]["spec"]["containers"][0]["envFrom"][0]["configMapRef"]["name"]
    bound.patch_by_hand({"data": {"size": "2"}}, "ConfigMap", name)
    drift.adopt(*drift.read()["items"])
    assert bound.repo.read("apps/kustomization.yaml") == kustomization.replace("size=1", "size=2")
    assert drift.read()["items"] == []


def changes_by_hand(chance):
    """kubectl's arguments around the target, and the field that they change."""
    number = chance.randrange(3, 9)
    return [
        (["scale"], [f"--replicas={number}"], "spec.replicas"),
        (["set", "image"], [f"web=shop/web:2.{number}"], f"{CONTAINER}.image"),
        (["set", "env"], [f"EXTRA=0{number}"], f"{CONTAINER}.env[EXTRA]"),
        (["set", "env"], ["MODE-"], f"{CONTAINER}.env[MODE]"),
        (["set", "resources"], [f"--limits=cpu={number}00m"], f"{CONTAINER}.resources.limits.cpu"),
        (["set", "serviceaccount"], ["default"], "spec.template.spec.serviceAccountName"),
        (["label"], [f"tier=t{number}"], "metadata.labels.tier"),
        (["annotate"], ["example.com/owner=on"], 'metadata.annotations["example.com/owner"]'),
        (["patch"], ["-p", "spec: {strategy: {rollingUpdate: {maxSurge: 1}}}"], "spec.strategy.rollingUpdate.maxSurge"),
    ]


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(2, 8))])
@pytest.mark.long
def test_random_changes_are_all_found_and_adopting_them_leaves_only_the_declined(drift, bound, kubectl, seed):
    chance = random.Random(seed)
    copies = {
        f"web-{n}": WEB.replace("name: web\nspec", f"name: web-{n}\nspec").replace(": 2", ": 0") for n in range(7)
    }
    copies["web-0"] = copies["web-0"].replace("replicas: 0", "replicas: &count 0\n  minReadySeconds: *count")
    bound.repo.commit({f"apps/{name}.yaml": text for name, text in copies.items()})
    kubectl.send("---\n".join(copies.values()), *chance.choice([["apply"], ["apply", "--server-side"]]))
    kubectl("scale", "deployment/web-0", "--replicas=1")
    declined = {"Deployment web-0": {"spec.replicas"}}
    deleted, *changed = chance.sample(sorted(copies)[1:], 5)
    kubectl("delete", f"deployment/{deleted}")
    expected = declined | {f"Deployment {deleted}": set()}
    for name in changed:
        for verb, arguments, field in chance.sample(changes_by_hand(chance), 3):
            kubectl(*verb, f"deployment/{name}", *arguments)
            expected.setdefault(f"Deployment {name}", set()).add(field)
    report = drift.read()
    assert listed(report) == expected

    operation = drift.plan_adoption(*report["items"])
    assert (operation["status"], state(operation)) == ("invalid", ("write_failed", "anchor"))
    blocker = next(change["id"] for change in operation["changes"] if change["name"] == "web-0")
    bound.finish(bound.settled(created(bound.api.delete(f"/operations/{operation['id']}/changes/{blocker}"))))
    assert listed(drift.get()) == listed(drift.read()) == declined

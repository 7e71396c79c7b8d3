"""A revert is a new plan that takes cluster and repo back, and brings none of the server's doing along."""

import pytest
import yaml

from tests.support.clusters import created
from tests.support.demo import eventually
from tests.support.portal import html
from tests.support.shop import FILES, WEB, state

DELETED = """\
apiVersion: v1
kind: Service
metadata: {name: door}
spec: {type: NodePort, ports: [{port: 80}], selector: {app: web}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      containers: [{name: job, image: "job:1", readinessProbe: {tcpSocket: {port: 80}}}]
      volumes: [{name: scratch, emptyDir: {}}]
---
apiVersion: v1
kind: Pod
metadata: {name: admitted}
spec: {containers: [{name: app, image: "app:1"}], tolerations: [{key: spot, operator: Exists}]}
"""


def reverted(shop, operation):
    revert = shop.settled(created(shop.act(operation, "revert")))
    assert (revert["origin"], revert["status"]) == (operation["id"], "planned"), revert["error"]
    return shop.finish(revert)


@pytest.mark.parametrize("reflect", [True, False])
@pytest.mark.long
def test_reverting_an_update_leaves_the_repo_as_it_was(bound, reflect):
    spelt = WEB.replace("replicas: 2", "replicas: 1") + "          resources:\n            limits: {memory: 1024Mi}\n"
    spelt += "          livenessProbe:\n            tcpSocket:\n              port: 80\n"
    bound.repo.commit({"apps/web.yaml": spelt})
    bound.deploy(spelt)
    before = bound.live()["spec"]
    container = {"name": "web", "livenessProbe": None, "resources": {"limits": {"memory": "2Gi"}}, "args": ["-v"]}
    patch = {"spec": {"replicas": 3, "revisionHistoryLimit": 2, "template": {"spec": {"containers": [container]}}}}
    operation = bound.run(bound.update(patch), bound.create("ConfigMap", "new"), reflect=reflect)
    reverted(bound, operation)
    assert (bound.live()["spec"], bound.live("ConfigMap", "new")) == (before, None)
    assert {path: bound.repo.read(path) for path in bound.repo.paths()} == FILES | {"apps/web.yaml": spelt}
    assert bound.admin.get("/operations?show=not_in_repo").json["items"] == []


@pytest.mark.parametrize(
    "how", ["create", *(pytest.param(how, marks=pytest.mark.long) for how in ("apply", "apply --server-side"))]
)
@pytest.mark.long
def test_a_deleted_object_comes_back_as_it_was_written(bound, kubectl, how):
    bound.repo.commit({"apps/deleted.yaml": DELETED})
    kubectl.send(DELETED, *how.split())
    kubectl("annotate", "service/door", "argocd.argoproj.io/tracking-id=shop")
    declared = list(yaml.safe_load_all(DELETED))
    targets = [{"apiVersion": obj["apiVersion"], "kind": obj["kind"], **obj["metadata"]} for obj in declared]
    operation = bound.run(*({"verb": "delete", "namespace": bound.namespace, **target} for target in targets))
    assert state(reverted(bound, operation)) == ("reflected", None)
    written = [
        obj for path in set(bound.repo.paths()) - set(FILES) for obj in yaml.safe_load_all(bound.repo.read(path))
    ]
    for obj in written:
        obj["metadata"].pop("namespace", None)
    assert {obj["kind"]: obj for obj in written} == {obj["kind"]: obj for obj in declared}
    assert bound.live("Service", "door")["spec"]["ports"][0]["nodePort"]


def test_a_secrets_deletion_and_an_unfinished_operation_cannot_be_reverted(shop):
    shop.run(shop.create("Secret", "db", stringData={"password": "hunter2"}))
    refusal = shop.act(shop.run(shop.delete("Secret", "db")), "revert")
    assert (refusal.status_code, "cannot be reverted" in refusal.json["detail"]) == (409, True)
    assert shop.act(shop.plan(shop.scale(3)), "revert").status_code == 409


def test_the_finished_card_offers_the_revert(shop):
    operation, pages = shop.run(shop.scale(3)), shop.portal.pages("operator")
    address = html(pages.get(f"/operations/{operation['id']}")).find("button", string="Plan a revert")["hx-post"]
    card = html(pages.post(address, follow_redirects=True))
    assert card.h1.text.endswith("web to 2")
    assert card.find("a", string=f"Reverts operation {operation['id']}")


def test_a_revert_takes_back_the_very_lines_of_an_overlay(bound):
    overlay = {"apps/kustomization.yaml": "resources:\n  - ../base  # shared\n"}
    base = {path.replace("apps", "base"): text for path, text in FILES.items()}
    files = overlay | base | {"base/kustomization.yaml": "resources: [web.yaml, settings.yaml]\n"}
    bound.repo.commit(dict.fromkeys(FILES) | files)
    hotfix = bound.update({"spec": {"template": {"spec": {"containers": [{"name": "web", "image": "shop/web:1.5"}]}}}})
    operation = bound.run(hotfix, bound.delete("ConfigMap", "settings"))
    assert "images" in bound.repo.read("apps/kustomization.yaml")
    assert state(reverted(bound, operation)) == ("reflected", None)
    assert {path: bound.repo.read(path) for path in bound.repo.paths()} == files


@pytest.mark.long
def test_a_removed_file_comes_back_under_its_name_with_its_comments(bound):
    files = {"apps/settings.yaml": None, "apps/odd name.yml": "# Read at start.\n" + FILES["apps/settings.yaml"]}
    bound.repo.commit(files)
    reverted(bound, bound.run(bound.delete("ConfigMap", "settings")))
    assert bound.repo.git("diff", "main~2", "main") == b""


def test_a_revert_is_refused_and_names_the_later_operation_until_that_is_reverted(shop):
    first, later = shop.run(shop.scale(3)), shop.run(shop.scale(4))
    refusal = shop.act(first, "revert")
    assert (refusal.status_code, f"Operation {later['id']} has since changed" in refusal.json["detail"]) == (409, True)
    reverted(shop, later)
    revert = reverted(shop, first)
    card = html(shop.portal.pages("operator").get(f"/operations/{first['id']}"))
    assert (shop.replicas(), card.find("button", string="Plan a revert")) == (2, None)
    assert card.find("a", string=f"Reverted by operation {revert['id']}")
    assert shop.act(first, "revert").status_code == 409


def test_a_revert_never_deletes_an_object_that_was_made_anew(shop, kubectl):
    operation = shop.run(shop.create("ConfigMap", "new"))
    planned = created(shop.act(operation, "revert"))
    kubectl("delete", "configmap/new")
    kubectl("create", "configmap", "new")
    assert shop.approve(planned).status_code == 409
    assert "recreated" in shop.replan(planned)["error"]
    assert "recreated" in shop.act(operation, "revert").json["detail"]
    assert shop.live("ConfigMap", "new")


def test_a_revert_deletes_a_volume_claim_only_if_the_approval_names_it(shop):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    operation = shop.run(shop.create("PersistentVolumeClaim", "orders", spec=spec))
    eventually(lambda: shop.live("PersistentVolumeClaim", "orders")["metadata"].get("finalizers"))
    revert = created(shop.act(operation, "revert"))
    assert shop.approve(revert).status_code == 422
    assert created(shop.approve(revert, confirm=["orders"]))["status"] == "done"

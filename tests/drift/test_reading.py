"""What a read finds, and what it says where it could not look."""

import json
from base64 import b64encode

from sqlalchemy import delete

from app.adapters.cluster import transport
from app.drift import reports
from app.drift.models import Difference
from app.platform.db import engine, session
from tests.support.clusters import created, stored
from tests.support.drift import gaps, listed
from tests.support.shop import SETTINGS, WEB

CONTAINER = "spec.template.spec.containers[web]"


def test_changed_added_and_removed_fields_are_found_with_who_did_it(drift, kubectl):
    assert drift.get()["status"] == "never"
    probe = {"name": "web", "livenessProbe": {"httpGet": {"port": 80}}}
    kubectl.patch("deployment/web", {"spec": {"template": {"spec": {"containers": [probe]}}}})
    kubectl("set", "env", "deployment/web", "MODE-")
    kubectl("set", "image", "deployment/web", "web=shop/web:2")
    kubectl("delete", "configmap/settings")
    report = drift.read()
    fields = {f"{CONTAINER}.{end}" for end in ("image", "env[MODE]", "livenessProbe")}
    assert (report["status"], listed(report)) == ("done", {"Deployment web": fields, "ConfigMap settings": set()})
    settings, web = report["items"]
    assert (settings["situation"], settings["operation"]) == ("missing", None)
    image = next(value for value in web["values"] if value["field"].endswith("image"))
    assert (image["repo"], image["live"], image["manager"]) == ("shop/web:1.4", "shop/web:2", "kubectl-set")
    assert image["changed_at"]


def test_a_field_added_with_kubectl_apply_and_a_chosen_port_are_found_without_their_defaults(drift, bound, kubectl):
    service = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {ports: [{port: 80}]}\n"
    bound.repo.commit({"apps/service.yaml": service})
    kubectl.send(service + "---\n" + WEB.replace("  replicas:", "  minReadySeconds: 5\n  replicas:"))
    kubectl.patch("service/web", {"spec": {"type": "NodePort", "ports": [{"port": 80, "nodePort": 30017}]}})
    expected = {"Deployment web": {"spec.minReadySeconds"}, "Service web": {"spec.type", "spec.ports[80].nodePort"}}
    assert listed(drift.read()) == expected


def test_an_object_made_with_kubectl_is_drift_but_one_that_another_reconciler_deploys_is_not(drift, bound, kubectl):
    kubectl("create", "configmap", "by-hand", "--from-literal=a=b")
    bound.deploy(SETTINGS.replace("settings", "from-another-repo"))
    assert [(item["name"], item["situation"]) for item in drift.read()["items"]] == [("by-hand", "undeclared")]


def test_an_object_made_with_kubectl_is_found_where_the_repo_declares_none_of_its_kind(drift, bound, kubectl):
    kubectl("create", "cronjob", "report", "--image=report", "--schedule=0 * * * *")
    kubectl("create", "rolebinding", "guest", "--clusterrole=view", "--user=guest")
    kubectl("create", "ingress", "door", "--rule=shop.example/=web:80")
    assert set(listed(drift.read())) == {"CronJob report", "RoleBinding guest", "Ingress door"}
    bound.bind(kinds=["Deployment", "Ingress"])
    assert set(listed(drift.read())) == {"Ingress door"}


def test_an_outage_of_the_cluster_keeps_the_findings_that_it_hides(drift, bound, monkeypatch):
    bound.patch_by_hand({"spec": {"replicas": 3}})
    bound.patch_by_hand({"data": {"colour": "red"}}, "ConfigMap", "settings")
    first, down, send = drift.read(), [""], transport.ApiTransport._exchange

    def exchange(self, request, headers):
        response = send(self, request, headers)
        response.status = 503 if down[0] in request.path else response.status
        return response

    monkeypatch.setattr(transport.ApiTransport, "_exchange", exchange)
    for down[0] in ("/", "/namespaces/"):  # the whole server, then only its storage
        report = drift.read()
        assert (report["status"], report["items"], report["read_at"]) == ("failed", first["items"], first["read_at"])
    down[0] = "/deployments"
    bound.patch_by_hand({"data": {"colour": "blue"}}, "ConfigMap", "settings")
    report = drift.read()
    assert (report["status"], listed(report), len(gaps(report))) == ("done", {"Deployment web": {"spec.replicas"}}, 1)


def test_objects_are_listed_in_pages_and_only_those_that_differ_are_dry_run(drift, bound, kubectl, monkeypatch):
    copies = "---\n".join(
        WEB.replace("name: web\nspec", f"name: web-{n}\nspec").replace(": 2", ": 0") for n in range(5)
    )
    bound.repo.commit({"apps/copies.yaml": copies})
    kubectl.send(copies)
    bound.patch_by_hand({"spec": {"minReadySeconds": 3}}, name="web-3")
    sent, send = [], transport.ApiTransport.send
    monkeypatch.setattr("app.adapters.cluster.kube.CHUNK", 2)
    monkeypatch.setattr(transport.ApiTransport, "send", lambda *given: sent.append(given[1]) or send(*given))
    assert listed(drift.read()) == {"Deployment web-3": {"spec.minReadySeconds"}}
    asked = [(r.method, r.path.rpartition("/")[2]) for r in sent if "/deployments" in r.path]
    assert sorted(asked) == [("GET", "deployments")] * 3 + [("PATCH", "web-3")]


def test_a_part_that_cannot_be_read_is_named_and_the_rest_is_still_compared(drift, bound):
    unreadable = {
        "apps/widget.yaml": "apiVersion: missing.example.com/v1\nkind: Widget\nmetadata: {name: one}\n",
        "apps/broken/kustomization.yaml": "resources: [gone.yaml]\n",
        "apps/torn.yaml": "a: [",
    }
    bound.repo.commit(unreadable)
    bound.patch_by_hand({"spec": {"replicas": 3}})
    rules = [{"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["list"]}]
    kubeconfig = bound.kube.limited_kubeconfig(rules, bound.namespace)
    created(bound.admin.patch(f"/clusters/{bound.cluster}", json={"kubeconfig": kubeconfig}))
    report = drift.read()
    assert (report["status"], listed(report)) == ("done", {"Deployment web": {"spec.replicas"}})
    for part in ("RoleBinding", "Widget", "apps/broken", "apps/torn.yaml", "ConfigMap could not be listed"):
        assert sum(part in gap for gap in gaps(report)) == 1, part


def test_an_aggregated_api_that_is_down_is_a_gap(drift, bound, monkeypatch):
    bound.repo.commit({"apps/gauge.yaml": "apiVersion: down.example.com/v1\nkind: Gauge\nmetadata: {name: one}\n"})
    send = transport.ApiTransport._exchange

    def exchange(self, request, headers):
        response = send(self, request, headers)
        response.status = 503 if "down.example.com" in request.path else response.status
        return response

    monkeypatch.setattr(
        transport.ApiTransport, "_exchange", exchange
    )  # a real one would hold up other tests' namespaces
    report = drift.read()
    assert (report["status"], report["items"]) == ("done", [])
    assert ["Gauge" in gap and "answered with an error" in gap for gap in gaps(report)] == [True]


def test_a_list_that_breaks_off_calls_nothing_missing(drift, bound, monkeypatch):
    send = transport.ApiTransport.send

    def expiring(self, request, headers=()):
        if request.query.get("continue"):
            raise transport.Refused(410, "The provided continue parameter is too old")
        return send(self, request, headers)

    bound.deploy(SETTINGS.replace("settings", "earlier"))
    monkeypatch.setattr("app.adapters.cluster.kube.CHUNK", 1)
    monkeypatch.setattr(transport.ApiTransport, "send", expiring)
    report = drift.read()
    assert report["items"] == []
    assert ["ConfigMap" in gap and "too old" in gap for gap in gaps(report)] == [True]


def test_a_report_outlasts_the_rows_that_the_next_read_replaces(drift, bound):
    bound.patch_by_hand({"spec": {"replicas": 3}})
    drift.read()
    report = reports.of(None, stored(bound.cluster))
    with engine().begin() as connection:
        connection.execute(delete(Difference))
    assert [(field.declared, field.live) for item in report.items for field in item.fields] == [(2, 3)]


def test_a_failed_read_says_why_and_keeps_the_last_findings(drift, bound):
    bound.patch_by_hand({"spec": {"replicas": 3}})
    first = drift.read()
    bound.repo.remove_deploy_key(bound.repo.call("GET", "/keys")[0]["id"])
    report = drift.read()
    assert (report["status"], report["items"], report["read_at"]) == ("failed", first["items"], first["read_at"])
    assert "key" in report["error"]


def test_a_namesake_in_another_namespace_points_at_the_setting_rather_than_at_a_deletion(drift, bound):
    bound.bind(namespaces=None)
    report = drift.read()
    assert (report["status"], report["items"]) == ("failed", [])
    assert ["default namespace" in gap for gap in gaps(report)] == [True, True]


def test_secret_values_are_neither_shown_nor_stored(drift, bound, kubectl):
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: hunter2}\n"
    bound.repo.commit({"apps/db.yaml": secret, "apps/gone.yaml": secret.replace("db", "gone")})
    kubectl.send(secret.replace("hunter2", "hunter3"))
    report = drift.read()
    assert listed(report) == {"Secret db": {"data.password"}, "Secret gone": set()}
    declined = drift.plan_adoption(report["items"][0])
    assert (declined["status"], declined["reflection"]["reason"]) == ("invalid", "secret")
    rows = [(row.declared, row.live) for row in session.query(Difference)]
    everything = json.dumps([report, declined, rows]) + bound.portal.pages("admin").get(drift.path).text
    for value in ("hunter2", "hunter3"):
        assert value not in everything
        assert b64encode(value.encode()).decode() not in everything

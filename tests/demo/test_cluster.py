import pytest
import yaml

from app.demo.network import Client

SETTINGS = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {city: İzmir 🌊}}"


def test_applying_again_takes_back_a_field_changed_by_hand(kube_server, namespace):
    kube_server.apply(SETTINGS, namespace)
    path = kube_server.path("v1", "ConfigMap", "settings", namespace)
    kube_server.api.call(
        "PATCH", path, {"data": {"city": "x"}}, headers={"Content-Type": "application/merge-patch+json"}
    )

    kube_server.apply(SETTINGS, namespace)

    assert kube_server.get("v1", "ConfigMap", "settings", namespace)["data"] == {"city": "İzmir 🌊"}


def test_limited_credentials_may_do_only_what_their_rules_allow(kube_server, namespace):
    rules = [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["list"]}]
    token = yaml.safe_load(kube_server.limited_kubeconfig(rules, namespace))["users"][0]["user"]["token"]
    client = Client(kube_server.url, token, kube_server.ca_file)

    assert client.get(f"/api/v1/namespaces/{namespace}/configmaps").status_code == 200
    assert client.get(f"/api/v1/namespaces/{namespace}/secrets").status_code == 403
    assert client.get("/api/v1/namespaces/default/configmaps").status_code == 403


def test_objects_survive_an_outage(kube_server, namespace):
    kube_server.apply(SETTINGS, namespace)

    with kube_server.stopped(), pytest.raises(OSError, match="refused"):
        kube_server.api.get("/readyz")

    assert kube_server.get("v1", "ConfigMap", "settings", namespace)

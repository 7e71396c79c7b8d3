import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from urllib3.exceptions import InsecureRequestWarning

from app.adapters.cluster import ClusterError, Kube, Refused, UnknownKind, Unreachable
from app.adapters.cluster import kube as kube_module

RBAC = "rbac.authorization.k8s.io"


@pytest.fixture
def kube(kube_server):
    return Kube.from_kubeconfig(kube_server.kubeconfig)


@pytest.fixture
def maps(kube):
    return kube.kind("v1", "ConfigMap")


def config_map(namespace, name="web", **data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": namespace}, "data": data}


def eventually(check):
    deadline = time.monotonic() + 30
    while True:
        try:
            return check()
        except (ClusterError, AssertionError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def test_writes_take_effect_under_yekes_name(kube, maps, namespace):
    kube.create(maps, config_map(namespace, a="1"))
    kube.patch(maps, namespace, "web", {"data": {"b": "ç 😀"}})
    live = kube.get(maps, namespace, "web")
    assert live["data"] == {"a": "1", "b": "ç 😀"}
    assert {entry["manager"] for entry in live["metadata"]["managedFields"]} == {"yeke"}
    kube.delete(maps, namespace, "web", uid=live["metadata"]["uid"])
    assert kube.get(maps, namespace, "web") is None


def test_dry_runs_change_nothing(kube, maps, namespace):
    before = kube.create(maps, config_map(namespace, a="1"))
    assert kube.patch(maps, namespace, "web", {"data": {"a": "2"}}, dry_run=True)["data"] == {"a": "2"}
    odd = {"a": "😀\x7f\u2028"}
    assert kube.would_store(maps, namespace, "web", {"data": odd, "unknown": 1})["data"] == odd
    kube.create(maps, config_map(namespace, "other"), dry_run=True)
    kube.delete(maps, namespace, "web", uid=before["metadata"]["uid"], dry_run=True)
    assert list(kube.list_all(maps, namespace)) == [before]


def test_stale_preconditions_stop_a_write(kube, maps, namespace):
    stale = kube.create(maps, config_map(namespace, a="1"))["metadata"]["resourceVersion"]
    kube.patch(maps, namespace, "web", {"data": {"a": "2"}})
    for write in (
        lambda: kube.patch(maps, namespace, "web", {"metadata": {"resourceVersion": stale}, "data": {"a": "3"}}),
        lambda: kube.delete(maps, namespace, "web", uid="another"),
    ):
        with pytest.raises(Refused) as caught:
            write()
        assert caught.value.status == 409


def test_a_misspelt_field_is_refused_and_no_secret_value_is_echoed(kube, namespace):
    secrets = kube.kind("v1", "Secret")
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db", "namespace": namespace}}
    kube.create(secrets, {**secret, "stringData": {"password": "hunter2"}})
    with pytest.raises(Refused) as caught:
        kube.patch(secrets, namespace, "db", {"stringDta": {"password": "hunter3"}}, dry_run=True)
    assert caught.value.detail == 'strict decoding error: unknown field "stringDta"'
    with pytest.raises(Refused) as caught:
        kube.would_store(secrets, namespace, "db", {"stringData": {"pin": 918273645}})
    assert "stringData" in caught.value.detail
    assert "918273645" not in caught.value.detail


@pytest.mark.parametrize("name", ["", ".", "..", "web/status", "web%2Fstatus"])
def test_a_name_cannot_reach_a_collection_or_a_subresource(kube, maps, namespace, name):
    with pytest.raises(ClusterError) as caught:
        kube.delete(maps, namespace, name)
    assert caught.value.message.code == "bad_name"


def test_a_name_with_url_characters_stays_a_name(kube, namespace):
    roles, name = kube.kind(f"{RBAC}/v1", "Role"), "team: a?b#ç"
    kube.create(roles, {"apiVersion": f"{RBAC}/v1", "kind": "Role", "metadata": {"name": name, "namespace": namespace}})
    assert kube.get(roles, namespace, name)["metadata"]["name"] == name


def test_lists_are_paged_and_threads_share_the_client(kube, maps, namespace, monkeypatch):
    names = [f"map-{number}" for number in range(7)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: kube.create(maps, config_map(namespace, name)), names))
    monkeypatch.setattr(kube_module, "CHUNK", 3)
    assert [(obj["kind"], obj["metadata"]["name"]) for obj in kube.list_all(maps, namespace)] == [
        ("ConfigMap", name) for name in names
    ]
    first = kube.summaries(maps, namespace, 5)
    rest = kube.summaries(maps, namespace, 5, first.token)
    assert ([row["columns"]["Name"] for row in rest.items], rest.token) == (names[5:], None)


@pytest.mark.parametrize("typed", ["Deployment", " DEPLOYMENTS ", "deploy", "deployment.apps"])
def test_a_kind_is_found_by_any_of_its_names(kube, typed):
    assert kube.find_kind(typed).api_version == "apps/v1"


@pytest.mark.parametrize("api_version", ["apps/v1", "nothing.example/v1", "../../version"])
def test_an_unknown_kind_is_named(kube, api_version):
    with pytest.raises(UnknownKind) as caught:
        kube.kind(api_version, "Deploymnet")
    assert "Deploymnet" in caught.value.message.params["kind"]


def test_a_kind_installed_after_discovery_is_found(kube, kube_server, namespace):
    group = f"{namespace}.example"
    kube.kinds()
    with pytest.raises(UnknownKind):
        kube.kind(f"{group}/v1", "Widget")
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [version],
    }
    named = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    kube_server.apply([{**named, "metadata": {"name": f"widgets.{group}"}, "spec": spec}])
    assert eventually(lambda: kube.kind(f"{group}/v1", "Widget")) == eventually(
        lambda: kube.find_kind(f"widget.{group}")
    )
    kube.delete(kube.find_kind("crd"), None, f"widgets.{group}")


def test_a_dead_aggregated_api_hides_only_its_own_kinds(kube, kube_server, namespace):
    group = f"{namespace}.example"
    service = {"namespace": namespace, "name": "absent"}
    spec = {"group": group, "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1, "service": service}
    named = {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": f"v1.{group}"}}
    kube_server.apply([{**named, "spec": spec}])

    def is_listed_and_dead():
        assert group in kube_server.api.get("/apis").text
        assert "ServiceNotFound" in str(kube_server.get(named["apiVersion"], "APIService", f"v1.{group}"))

    try:
        eventually(is_listed_and_dead)
        assert "Deployment.apps" in [kind.full_name for kind in kube.kinds()]
        with pytest.raises(Unreachable):  # which is not "no such kind"
            kube.kind(f"{group}/v1", "Metric")
    finally:
        kube_server.api.delete(f"/apis/apiregistration.k8s.io/v1/apiservices/v1.{group}")


def test_schema_and_capabilities_come_from_the_server(kube, kube_server):
    assert kube.schema(kube.find_kind("svc")).list_keys["spec.ports"] == ("port", "protocol")
    capabilities = kube.capabilities()
    assert capabilities.version == kube_server.api.call("GET", "/version")["gitVersion"]
    assert {"v1", "apps/v1/Deployment", "autoscaling/v1", "autoscaling/v2"} <= set(capabilities.api_versions)


def test_the_clusters_rbac_judges_an_impersonated_user(kube, kube_server, maps, namespace):
    named = {"apiVersion": f"{RBAC}/v1", "metadata": {"name": "readers"}}
    role = {**named, "kind": "Role", "rules": [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get"]}]}
    grant = {"roleRef": {"kind": "Role", "name": "readers"}, "subjects": [{"kind": "Group", "name": "readers"}]}
    kube_server.apply([role, {**named, "kind": "RoleBinding", **grant}, config_map(namespace)], namespace)
    reader = kube.acting_as("operator", ["others", "readers"])
    assert eventually(lambda: reader.get(maps, namespace, "web"))["kind"] == "ConfigMap"
    with pytest.raises(Refused, match="forbidden") as caught:
        reader.delete(maps, namespace, "web")
    assert 'User "operator"' in caught.value.detail
    kube.delete(maps, namespace, "web")


def test_a_wrong_token_or_authority_has_its_own_sentence(kube_server):
    with pytest.raises(Refused, match=r"cluster_refused\.credentials"):
        Kube.from_kubeconfig(kube_server.kubeconfig.replace(kube_server.token, "wrong")).kinds()
    config = yaml.safe_load(kube_server.kubeconfig)
    del config["clusters"][0]["cluster"]["certificate-authority-data"]
    with pytest.raises(Unreachable, match=r"cluster_unreachable\.tls"):
        Kube.from_kubeconfig(yaml.safe_dump(config)).kinds()
    config["clusters"][0]["cluster"]["insecure-skip-tls-verify"] = True
    with pytest.warns(InsecureRequestWarning):
        assert Kube.from_kubeconfig(yaml.safe_dump(config)).kinds()

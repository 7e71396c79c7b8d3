"""No kubelet runs here, so the chart's pod is admitted but never started."""

import json
import subprocess
import tomllib

import pytest
import yaml

from app.adapters import programs
from app.server import GRACE_SECONDS
from tests.support.clusters import add_cluster
from tests.support.demo import eventually
from tests.support.shop import WEB
from tests.support.wheel import CHECKOUT

CHART = CHECKOUT / "deploy/chart"
SEVERAL_REPLICAS = {
    "publicUrl": "https://tools.example.com/yeke",
    "env": {"YEKE_WORKERS": 1, "YEKE_TRUSTED_PROXIES": "10.0.0.0/8, 127.0.0.1"},
    "existingSecret": "settings",
    "caConfigMap": "authorities",
    "extraVolumes": [{"name": "clusters", "secret": {"secretName": "clusters"}}],
    "extraVolumeMounts": [{"name": "clusters", "mountPath": "/etc/yeke/clusters"}],
    "replicas": 2,
    "persistence": {"enabled": False},
    "ingress": {"enabled": True, "className": "nginx", "tlsSecret": "tls"},
    "inCluster": {"enabled": True, "allNamespaces": True},
}


def helm(*arguments, values):
    command = [programs.find("helm"), *arguments, CHART, "--values=-"]
    return subprocess.run(command, input=json.dumps(values), capture_output=True, text=True)


def install(kube_server, namespace, values):
    """Gives the spec of a pod, in a namespace that admits only those of the restricted Pod Security Standard."""
    restricted = {"name": namespace, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
    kube_server.apply([{"apiVersion": "v1", "kind": "Namespace", "metadata": restricted}])
    for action in (["lint", "--strict"], ["install", "yeke"]):
        done = helm(f"--kubeconfig={kube_server.kubeconfig_file}", f"--namespace={namespace}", *action, values=values)
        assert done.returncode == 0, done.stdout + done.stderr
    pods = kube_server.path("v1", "Pod", namespace=namespace)
    return eventually(lambda: kube_server.api.call("GET", pods)["items"])[0]["spec"]


def test_the_default_chart_gives_a_pod_with_working_probes_and_no_rights(portal, kube_server, namespace):
    pod = install(kube_server, namespace, {})

    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        assert portal.pages().get(pod["containers"][0][probe]["httpGet"]["path"]).status_code == 200
    assert pod["terminationGracePeriodSeconds"] > GRACE_SECONDS
    assert not pod["automountServiceAccountToken"]
    assert kube_server.get("v1", "PersistentVolumeClaim", "yeke", namespace)


def test_every_option_at_once_is_accepted(kube_server, namespace):
    pod = install(kube_server, namespace, SEVERAL_REPLICAS)

    (rule,) = kube_server.get("networking.k8s.io/v1", "Ingress", "yeke", namespace)["spec"]["rules"]
    assert (rule["host"], rule["http"]["paths"][0]["path"]) == ("tools.example.com", "/yeke")
    assert {"name": "YEKE_WORKERS", "value": "1"} in pod["containers"][0]["env"]
    assert {"name": "clusters", "mountPath": "/etc/yeke/clusters"} in pod["containers"][0]["volumeMounts"]
    assert [volume["secret"]["secretName"] for volume in pod["volumes"] if "secret" in volume] == ["clusters"]


def test_the_example_rights_let_yeke_work_in_the_listed_namespaces_only(shop, kube_server):
    home = f"{shop.namespace}-yeke"
    install(kube_server, home, {"inCluster": {"enabled": True, "namespaces": [shop.namespace]}})
    kube_server.apply(WEB, home)
    account = kube_server.path("v1", "ServiceAccount", "yeke", home)
    token = kube_server.api.call("POST", f"{account}/token", {"spec": {}})["status"]["token"]
    shop.cluster = add_cluster(shop.portal, kube_server.kubeconfig.replace(kube_server.token, token), "own")
    shop.api = shop.admin

    assert shop.run(shop.scale(3), shop.delete("ConfigMap", "settings"))["status"] == "done"
    shop.namespace = home
    assert "forbidden" in shop.ask(shop.scale(3)).text


@pytest.mark.parametrize(
    ("values", "cure"),
    [({"replicas": 2}, "set persistence.enabled=false"), ({"persistence": {"enabled": False}}, "set existingSecret")],
)
def test_values_that_would_lose_data_are_refused(values, cure):
    assert cure in helm("template", values=values).stderr


def test_the_chart_deploys_this_version_and_the_image_gets_all_that_the_wheel_needs():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
    in_wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]

    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == project["project"]["version"]
    assert {f"!{path}" for path in in_wheel} < set((CHECKOUT / "deploy/Dockerfile.dockerignore").read_text().split())

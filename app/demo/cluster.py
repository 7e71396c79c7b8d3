"""A real Kubernetes API server with its controllers."""

import base64
import json
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from app import yamltext
from app.adapters import yaml_files
from app.demo import control_plane, keys
from app.demo.network import Client, free_port
from app.demo.outage import Interruptible

Object = dict[str, Any]
RBAC = "rbac.authorization.k8s.io"


class SandboxCluster(Interruptible):
    """`api` is an administrator's HTTP client, `kubeconfig` the same credentials as text, and `env` the servers'."""

    def __init__(self, folder: Path, env: Mapping[str, str] | None = None) -> None:
        folder = folder.absolute()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        port, etcd_url = free_port(), f"http://127.0.0.1:{free_port()}"
        self.url = f"https://127.0.0.1:{port}"
        self.token = secrets.token_hex(16)
        self.ca_file = folder / "ca.crt"
        keys.write_certificates(folder)
        keys.write_signing_key(folder / "accounts.key")
        keys.write_private(folder / "tokens.csv", f"{self.token},admin,admin,system:masters\n".encode())
        self.kubeconfig = self._kubeconfig(self.token)
        self.kubeconfig_file = folder / "kubeconfig"
        keys.write_private(self.kubeconfig_file, self.kubeconfig.encode())
        self.api = Client(self.url, self.token, self.ca_file)
        self._etcd_api = Client(etcd_url)
        self._etcd = control_plane.etcd(folder, etcd_url, f"http://127.0.0.1:{free_port()}", env or {})
        self._api_server = control_plane.api_server(folder, port, etcd_url, env or {})
        self._controllers = control_plane.controller_manager(folder, env or {})
        self._resources: dict[tuple[str, str], Object] = {}

    def _set_up(self) -> None:
        self._etcd.start()
        self._etcd.wait_until(lambda: self._etcd_api.get("/health").ok)
        self.start()

    def _tear_down(self) -> None:
        self.stop()
        self._etcd.stop(patience=0)

    def start(self) -> None:
        self._api_server.start()
        self._api_server.wait_until(lambda: self.api.get("/readyz").ok)
        self._controllers.start()
        self._controllers.wait_until(lambda: self.get("v1", "ServiceAccount", "default", "default"))

    def stop(self) -> None:
        self._controllers.stop(patience=0)
        self._api_server.stop(patience=0)
        self.api.close()

    def path(self, api_version: str, kind: str, name: str = "", namespace: str = "default") -> str:
        """Where `api` finds an object or, without a name, the list."""
        root = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
        if (api_version, kind) not in self._resources:
            resources = self.api.call("GET", root)["resources"]
            self._resources |= {(api_version, each["kind"]): each for each in resources if "/" not in each["name"]}
        resource = self._resources[api_version, kind]
        within = f"/namespaces/{namespace}" if resource["namespaced"] else ""
        return f"{root}{within}/{resource['name']}/{name}".rstrip("/")

    def define_kinds(self, api_versions: Mapping[str, str]) -> None:
        """Add custom kinds that keep every field, and wait until they are served. The keys are the kinds."""
        self.apply(_definition(api_version, kind) for kind, api_version in api_versions.items())
        self._api_server.wait_until(lambda: all(map(self._is_served, api_versions.values(), api_versions)))

    def _is_served(self, api_version: str, kind: str) -> bool:
        return any(each["kind"] == kind for each in self.api.call("GET", f"/apis/{api_version}")["resources"])

    def get(self, api_version: str, kind: str, name: str, namespace: str = "default") -> Object | None:
        reply = self.api.get(self.path(api_version, kind, name, namespace))
        if reply.status_code == 404:
            return None
        reply.raise_for_status()
        return dict(reply.json())

    def apply(self, manifests: str | Iterable[Object], namespace: str = "default") -> list[Object]:
        """Apply as a reconciler does: on the server's side, taking back the fields that others have changed."""
        objects = filter(None, yamltext.load_all(manifests)) if isinstance(manifests, str) else manifests
        return [self._apply(each, namespace) for each in sorted(objects, key=lambda each: each["kind"] != "Namespace")]

    def _apply(self, manifest: Object, namespace: str) -> Object:
        metadata = manifest["metadata"]
        path = self.path(
            manifest["apiVersion"], manifest["kind"], metadata["name"], metadata.get("namespace") or namespace
        )
        options = {"fieldManager": "reconciler", "force": "true"}
        headers = {"Content-Type": "application/apply-patch+yaml"}
        body = json.dumps(manifest, ensure_ascii=False, default=str).encode()
        return dict(self.api.call("PATCH", path, data=body, params=options, headers=headers))

    def create_namespace(self, name: str) -> None:
        self.apply([{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}])

    def limited_kubeconfig(self, rules: list[Object], namespace: str | None = None) -> str:
        """Credentials that may do only what the RBAC `rules` allow, in one namespace or in all."""
        name, home = f"limited-{secrets.token_hex(4)}", namespace or "default"
        kind = "Role" if namespace else "ClusterRole"
        named = {"apiVersion": f"{RBAC}/v1", "metadata": {"name": name}}
        grant = {
            "roleRef": {"apiGroup": RBAC, "kind": kind, "name": name},
            "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": home}],
        }
        role = {**named, "kind": kind, "rules": rules}
        account = {**named, "apiVersion": "v1", "kind": "ServiceAccount"}
        self.apply([role, {**named, "kind": f"{kind}Binding", **grant}, account], home)
        path = self.path("v1", "ServiceAccount", name, home) + "/token"
        return self._kubeconfig(self.api.call("POST", path, {"spec": {"expirationSeconds": 86400}})["status"]["token"])

    def _kubeconfig(self, token: str) -> str:
        ca = base64.b64encode(self.ca_file.read_bytes()).decode()
        kubeconfig = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "sandbox", "cluster": {"server": self.url, "certificate-authority-data": ca}}],
            "users": [{"name": "sandbox", "user": {"token": token}}],
            "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": "sandbox"}}],
            "current-context": "sandbox",
        }
        return yaml_files.dump(kubeconfig)


def _definition(api_version: str, kind: str) -> Object:
    group, version = api_version.split("/")
    plural = f"{kind.lower()}s".replace("ys", "ies")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
    }
    head = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    return {**head, "metadata": {"name": f"{plural}.{group}"}, "spec": spec}

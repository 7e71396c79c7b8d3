"""Works out which cluster, namespace and objects a command means, by kubectl's rules."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from app.client import login
from app.client.api import Json, PortalApi
from app.client.errors import BadInput


class KubeContext(NamedTuple):
    """A context of the user's kubeconfig."""

    name: str
    cluster: str
    server: str
    namespace: str


@dataclass
class Workplace:
    """The portal, cluster and namespace of a command. Each is looked up when it is first needed."""

    cluster_name: str | None = None
    given_namespace: str | None = None
    context_name: str | None = None
    kubeconfig: str | None = None

    @cached_property
    def api(self) -> PortalApi:
        return login.current()

    @cached_property
    def clusters(self) -> list[Json]:
        return list(self.api.get("/clusters")["items"])

    @cached_property
    def cluster(self) -> Json:
        """Return the registered cluster that `--cluster` names, or else the one that kubectl's context points at."""
        if not self.clusters:
            raise BadInput("You have no cluster in Yeke. Ask an admin for a grant.")
        if self.cluster_name is not None:
            found = [each for each in self.clusters if each["name"] == self.cluster_name]
            trouble = f"You have no cluster named “{self.cluster_name}” in Yeke."
        elif context := self._context:
            at_server = [each for each in self.clusters if each["server"] == context.server.rstrip("/")]
            # The portal may reach a cluster by another address, or have it under several names.
            named = [each for each in at_server or self.clusters if each["name"] in (context.name, context.cluster)]
            found = named or at_server
            trouble = f"kubectl's context “{context.name}” fits {'several' if found else 'none'} of your clusters."
        else:
            found, trouble = self.clusters, "kubectl has no current context, and you have several clusters."
        if len(found) != 1:
            raise BadInput(f"{trouble} Give --cluster with one of: {', '.join(c['name'] for c in self.clusters)}")
        return found[0]

    def name_of_cluster(self, cluster_id: int) -> str:
        return next((str(each["name"]) for each in self.clusters if each["id"] == cluster_id), "(removed)")

    @property
    def path(self) -> str:
        """Return the cluster's path in the API."""
        return f"/clusters/{self.cluster['id']}"

    @property
    def namespace(self) -> str:
        return self.given_namespace or (self._context.namespace if self._context else "") or "default"

    def kind(self, typed: str) -> Json:
        """Return the kind that kubectl would take this spelling for."""
        return self.api.get(f"{self.path}/kind", name=typed)

    def targets(self, words: Sequence[str]) -> list[Json]:
        """Return the identities that `KIND/NAME…` or `KIND NAME…` name."""
        pairs = kinds_and_names(words)
        kinds = {typed: self.kind(typed) for typed in dict(pairs)}
        return [
            {
                "apiVersion": kinds[typed]["apiVersion"],
                "kind": kinds[typed]["kind"],
                "namespace": self.namespace if kinds[typed]["namespaced"] else "",
                "name": name,
            }
            for typed, name in pairs
        ]

    def read(self, target: Json) -> Json:
        """Return the live object, with Secret values masked. Raises Missing."""
        address = {key: target[key] for key in ("kind", "namespace", "name")}
        return dict(self.api.get(f"{self.path}/object", api_version=target["apiVersion"], **address)["object"])

    @cached_property
    def _context(self) -> KubeContext | None:
        """Ask kubectl for its context, since only kubectl knows how it merges the files in KUBECONFIG."""
        import subprocess

        command = ["kubectl", "config", "view", "--output=json"]  # it prints no credentials
        if self.kubeconfig:
            command.append(f"--kubeconfig={self.kubeconfig}")
        try:
            config = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        except FileNotFoundError:
            config = {}
        except subprocess.CalledProcessError as error:
            said = error.stderr.decode(errors="replace").strip()
            raise BadInput(f"kubectl cannot read its configuration: {said}") from None
        if not (name := self.context_name or config.get("current-context")):
            return None
        contexts = {each["name"]: each["context"] for each in config.get("contexts") or ()}
        if name not in contexts:
            raise BadInput(f"kubectl has no context “{name}”. `kubectl config get-contexts` lists them.")
        servers = {each["name"]: each["cluster"].get("server", "") for each in config.get("clusters") or ()}
        cluster = contexts[name].get("cluster", "")
        return KubeContext(name, cluster, servers.get(cluster, ""), contexts[name].get("namespace", ""))


def kinds_and_names(words: Sequence[str]) -> list[tuple[str, str]]:
    """Split `deploy/web svc/web`, `deploy web api` or `deploy,svc web` into pairs of a kind and a name."""
    if any("/" in word for word in words):
        pairs = [(word.partition("/")[0], word.partition("/")[2]) for word in words]
    else:
        pairs = [(kind, name) for kind in "".join(words[:1]).split(",") for name in words[1:]]
    if not pairs or not all(kind and name and "/" not in name for kind, name in pairs):
        raise BadInput("Name the objects as KIND/NAME or KIND NAME, such as deploy/web.")
    return list(dict.fromkeys(pairs))

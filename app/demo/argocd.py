"""A real Argo CD for a sandbox cluster: its repo server and application controller, with their Redis."""

import os
import secrets
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from app.adapters import programs
from app.demo import keys
from app.demo.cluster import Object, SandboxCluster
from app.demo.gitea import Gitea
from app.demo.gitea_repo import GiteaRepo
from app.demo.network_namespace import network_namespace
from app.server.lifetime import Server
from app.server.process import CannotStart, Process, temporary_folder

NAMESPACE = "argocd"
API_VERSION = "argoproj.io/v1alpha1"
_REFRESH = "argocd.argoproj.io/refresh"
# Their usual ports, which are free in a new namespace.
_REDIS, _REPO_SERVER = "--redis=127.0.0.1:6379", "--repo-server=127.0.0.1:8081"
_LOOPBACK = ("--address=127.0.0.1", "--metrics-address=127.0.0.1")
_OWN = {"app.kubernetes.io/part-of": "argocd"}
_MERGE_PATCH = {"Content-Type": "application/merge-patch+json"}


class ArgoCD(Server):
    """Deploys Gitea's repos to the cluster.

    The controller's metrics port listens on all interfaces, and Argo CD has no setting for that. So its servers run in
    a network namespace, from which they reach only the cluster and Gitea. Without `poll_seconds`, Argo CD looks at
    git as often as it does by default. `env` goes to its servers.
    """

    def __init__(
        self,
        folder: Path,
        cluster: SandboxCluster,
        gitea: Gitea,
        poll_seconds: int | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.cluster, self.gitea = cluster, gitea
        self._folder = folder.absolute()
        self._launcher: list[str] = []
        self._env = dict(env or {})
        if poll_seconds:
            self._env |= {"ARGOCD_RECONCILIATION_TIMEOUT": f"{poll_seconds}s", "ARGOCD_RECONCILIATION_JITTER": "0s"}
        self._stack = ExitStack()

    def add_application(
        self,
        name: str,
        repo: GiteaRepo,
        path: str,
        namespace: str,
        *,
        server_side: bool = False,
        self_heal: bool = True,
        prune: bool = True,
        **source: Any,
    ) -> None:
        """Add an Application that syncs by itself. `source` holds further fields of `spec.source`, such as `helm`."""
        spec = {
            "project": "default",
            "source": {"repoURL": repo.http_remote, "targetRevision": repo.branch, "path": path, **source},
            "destination": {"server": "https://kubernetes.default.svc", "namespace": namespace},
            "syncPolicy": {
                "automated": {"prune": prune, "selfHeal": self_heal},
                "syncOptions": ["ServerSideApply=true"] if server_side else [],
            },
        }
        self.cluster.apply([_object(API_VERSION, "Application", name, spec=spec)], NAMESPACE)

    def application(self, name: str) -> Object:
        return dict(self.cluster.api.call("GET", self._path(name)))

    def refresh(self, name: str, hard: bool = False) -> None:
        """Have the Application look at git now, as a push webhook does. A hard refresh also renders again."""
        patch = {"metadata": {"annotations": {_REFRESH: "hard" if hard else "normal"}}}
        self.cluster.api.call("PATCH", self._path(name), patch, headers=_MERGE_PATCH)

    def is_synced(self, name: str, revision: str) -> bool:
        """Whether the Application reads Synced at this commit, with no refresh or sync under way."""
        application = self.application(name)
        sync = application.get("status", {}).get("sync", {})
        is_busy = "operation" in application or _REFRESH in application["metadata"].get("annotations", {})
        return not is_busy and (sync.get("status"), sync.get("revision")) == ("Synced", revision)

    def sync(self, names: Iterable[str], repo: GiteaRepo, timeout: float = 180) -> None:
        """Refresh the Applications, and wait until each is synced to the repo's head."""
        waiting, head, deadline = list(names), repo.head(), time.monotonic() + timeout
        for name in waiting:
            self.refresh(name)
        while waiting := [name for name in waiting if not self.is_synced(name, head)]:
            if time.monotonic() > deadline:
                status = self.application(waiting[0]).get("status", {})
                why = status.get("conditions") or status.get("operationState", {}).get("message") or status
                raise CannotStart(f"Argo CD did not sync {waiting[0]} ({why}); its logs are in {self._folder}.")
            time.sleep(0.1)

    def start_api(self) -> None:
        """Start Argo CD's API server too, which `command` needs."""
        self.cluster.apply([_object("v1", "ConfigMap", "argocd-rbac-cm", _OWN)], NAMESPACE)
        flags = [_REDIS, _REPO_SERVER, *_LOOPBACK, f"--namespace={NAMESPACE}", "--insecure", "--disable-auth"]
        self._start("argocd-server", [programs.find("argocd"), *flags], "serving on port")

    def command(self, *arguments: str | Path) -> str:
        """Run the `argocd` command, and return what it printed."""
        command = [*self._launcher, programs.find("argocd"), "--server=127.0.0.1:8080", "--plaintext", *arguments]
        done = subprocess.run(command, env=self._env, capture_output=True, text=True, timeout=180)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout

    def _path(self, name: str) -> str:
        return self.cluster.path(API_VERSION, "Application", name, NAMESPACE)

    def _set_up(self) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._install()
        ports = [urlsplit(self.cluster.url).port or 443, self.gitea.port]
        self._launcher = self._stack.enter_context(network_namespace(ports))
        password = secrets.token_hex(16)
        config = f'bind 127.0.0.1\nrequirepass {password}\nsave ""\n'
        keys.write_private(self._folder / "redis.conf", config.encode())
        self._start("redis", [programs.find("redis-server"), "redis.conf"], "Ready to accept connections")
        self._env = self._environment() | {"REDIS_PASSWORD": password}
        argocd: list[str | Path] = [programs.find("argocd"), _REDIS]
        self._start("argocd-repo-server", [*argocd, *_LOOPBACK], "is listening on")
        controller = [*argocd, _REPO_SERVER, f"--namespace={NAMESPACE}"]
        self._start("argocd-application-controller", controller, "Starting configmap/secret informers")

    def _tear_down(self) -> None:
        self._stack.close()

    def _start(self, name: str, command: Sequence[str | Path], ready: str) -> None:
        """Start a server and wait for its log to say `ready`, since its port lies in another network namespace."""
        log = self._folder / f"{name}.log"
        env = self._env | {"ARGOCD_BINARY_NAME": name}  # which of Argo CD's servers the one program is
        process = Process(name, [*self._launcher, *command], log, cwd=self._folder, env=env)
        process.start()
        self._stack.callback(process.stop, patience=0)
        process.wait_until(lambda: ready in log.read_text(errors="replace"))

    def _environment(self) -> dict[str, str]:
        scratch = self._stack.enter_context(temporary_folder(Path("/tmp")))  # short enough for a unix socket's path
        tools = self._folder / "bin"
        tools.mkdir()
        # Argo CD's image has Helm 3.
        for name, program in {"helm": "helm3", "kustomize": "kustomize", "argocd": "argocd"}.items():
            (tools / name).symlink_to(programs.find(program))
        folders = ("SSH_DATA_PATH", "TLS_DATA_PATH", "APP_CONF_PATH", "PLUGINSOCKFILEPATH")
        return {
            "PATH": f"{tools}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
            "HOME": str(self._folder),
            "TMPDIR": str(scratch),
            "KUBECONFIG": str(self.cluster.kubeconfig_file),
            "ARGOCD_FAKE_IN_CLUSTER": "true",
            "ARGOCD_GPG_ENABLED": "false",
            "ARGOCD_ASK_PASS_SOCK": str(scratch / "ask-pass.sock"),
            **{f"ARGOCD_{name}": str(self._folder) for name in folders},
            **self._env,
        }

    def _install(self) -> None:
        """Put into the cluster what the controller reads from it."""
        self.cluster.create_namespace(NAMESPACE)
        self.cluster.define_kinds(dict.fromkeys(("Application", "ApplicationSet", "AppProject"), API_VERSION))
        login = {"url": self.gitea.url, "username": self.gitea.username, "password": self.gitea.token}
        anything = {
            "sourceRepos": ["*"],
            "destinations": [{"server": "*", "namespace": "*"}],
            "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
        }
        objects = [
            _object("v1", "ConfigMap", "argocd-cm", _OWN, data={"kustomize.buildOptions": "--enable-helm"}),
            _object("v1", "Secret", "argocd-secret", _OWN, stringData={"server.secretkey": secrets.token_hex(16)}),
            _object("v1", "Secret", "gitea", {"argocd.argoproj.io/secret-type": "repo-creds"}, stringData=login),
            _object(API_VERSION, "AppProject", "default", spec=anything),
        ]
        self.cluster.apply(objects, NAMESPACE)


def _object(api_version: str, kind: str, name: str, labels: dict[str, str] | None = None, **rest: Any) -> Object:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "labels": labels or {}}, **rest}

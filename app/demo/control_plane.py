"""The processes of a cluster without nodes. Workloads get their pods, which stay Pending."""

from collections.abc import Mapping
from pathlib import Path

from app.adapters.programs import find
from app.server.process import Process

CONTROLLERS = (
    "deployment,replicaset,statefulset,daemonset,job,cronjob,"
    "garbagecollector,namespace,serviceaccount,pvc-protection,clusterrole-aggregation"
)


def etcd(folder: Path, url: str, peer_url: str, env: Mapping[str, str]) -> Process:
    flags = {
        "data-dir": "etcd",
        "unsafe-no-fsync": "true",
        "listen-client-urls": url,
        "advertise-client-urls": url,
        "listen-peer-urls": peer_url,
        "initial-advertise-peer-urls": peer_url,
        "initial-cluster": f"default={peer_url}",
    }
    return _process("etcd", folder, flags, env)


def api_server(folder: Path, port: int, etcd_url: str, env: Mapping[str, str]) -> Process:
    flags = {
        "etcd-servers": etcd_url,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "secure-port": str(port),
        "tls-cert-file": "server.crt",
        "tls-private-key-file": "server.key",
        "endpoint-reconciler-type": "none",
        "service-cluster-ip-range": "10.96.0.0/16",
        "token-auth-file": "tokens.csv",
        "authorization-mode": "RBAC",
        "service-account-issuer": "https://sandbox.invalid",
        "service-account-key-file": "accounts.key",
        "service-account-signing-key-file": "accounts.key",
    }
    return _process("kube-apiserver", folder, flags, env)


def controller_manager(folder: Path, env: Mapping[str, str]) -> Process:
    flags = {"kubeconfig": "kubeconfig", "leader-elect": "false", "secure-port": "0", "controllers": CONTROLLERS}
    return _process("kube-controller-manager", folder, flags, env)


def _process(name: str, folder: Path, flags: dict[str, str], env: Mapping[str, str]) -> Process:
    command = [str(find(name)), *(f"--{flag}={value}" for flag, value in flags.items())]
    # No inherited proxy or ETCD_* variable applies, and etcd 3.4 starts on Arm only when told to.
    return Process(name, command, log=folder / f"{name}.log", cwd=folder, env={"ETCD_UNSUPPORTED_ARCH": "arm64", **env})

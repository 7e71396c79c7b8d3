"""Makes a cluster's HTTP client, from a pasted kubeconfig or from a context of the server's own configuration."""

from pathlib import Path

import yaml
from kubernetes import config
from kubernetes.client import Configuration
from kubernetes.client.rest import RESTClientObject
from ruamel.yaml.error import YAMLError

from app.adapters import yaml_files
from app.adapters.cluster.errors import Unreachable
from app.adapters.cluster.kubeconfig import Kubeconfig

IN_CLUSTER = "in-cluster"  # the context that stands for the service account of Yeke's own pod
# The kubernetes client reads its kubeconfig with PyYAML.
_LOAD_ERRORS = (config.ConfigException, OSError, yaml.YAMLError, KeyError, TypeError, ValueError)


def inline_client(text: str) -> RESTClientObject:
    kubeconfig = Kubeconfig(text)
    settings = Configuration(host=kubeconfig.server, proxy=kubeconfig.cluster.proxy_url or None)
    settings.verify_ssl = not kubeconfig.cluster.insecure_skip_tls_verify
    settings.tls_server_name = kubeconfig.cluster.tls_server_name
    if kubeconfig.user.token:
        settings.api_key["BearerToken"] = f"Bearer {kubeconfig.user.token}"
    client = _client(settings)
    client.pool_manager.connection_pool_kw["ssl_context"] = kubeconfig.tls
    return client


def server_client(file: Path | None, context: str) -> RESTClientObject:
    """Return a client for a context of the server's kubeconfig.

    `file` is the server's own, so it may run plugins and name other files.
    """
    settings = Configuration()
    try:
        if file is None:
            config.load_incluster_config(settings)  # type: ignore[no-untyped-call]
        else:
            config.load_kube_config(str(file), context, settings, persist_config=False)  # type: ignore[no-untyped-call]
            # The library only logs a plugin's failure, and would go on without a credential.
            if not (settings.api_key or settings.cert_file) and _runs_a_plugin(file, context):
                raise Unreachable("server_context.plugin", context=context)
    except _LOAD_ERRORS as error:
        raise Unreachable("server_context", context=context) from error
    return _client(settings)


def _runs_a_plugin(file: Path, context: str) -> bool:
    content = yaml.safe_load(file.read_bytes())
    names = [entry["context"].get("user") for entry in content["contexts"] if entry["name"] == context]
    return any(entry["name"] in names and "exec" in (entry["user"] or {}) for entry in content.get("users") or ())


def contexts_in(file: Path) -> list[str]:
    try:
        return [str(entry["name"]) for entry in yaml_files.load(file.read_bytes())["contexts"]]
    except (YAMLError, *_LOAD_ERRORS):
        return []


def _client(settings: Configuration) -> RESTClientObject:
    settings.keep_alive = True
    settings.connection_pool_maxsize = 16
    return RESTClientObject(settings)

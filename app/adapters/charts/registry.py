"""Pulls a chart from an OCI registry with `helm pull`, which knows the registries' ways of logging in.

Where Flux would choose among tags that helm cannot see, `oras` reads them. Helm's client is built on the same library.
"""

import base64
import json
import os
import re
from urllib.parse import urlsplit

from requests.utils import should_bypass_proxies

from app.adapters.charts import versions
from app.adapters.charts.access import DOCKER_HUB, LOOPBACK, Login, failure
from app.adapters.renderers import DEAD_PROXY, Program
from app.engine.cache import TransientError
from app.engine.scope import EXACT_VERSION, RemoteChart
from app.messages import Failure

_HELM, _ORAS = Program("helm", seconds=60), Program("oras", seconds=60)
_PARTIAL_VERSION = re.compile(r"v?\d+(\.\d+)?")
_CAUSES = {  # what the program says, first match first
    "refused": r"status code 40[13]|credential not found|(?i:unauthorized)",
    "range": r"improper constraint",
    "missing": r"not found$|status code 404|name unknown|could not locate a version|unable to locate any tags",
    "damaged": r"manifest does not contain|could not load config|mismatch|file too large",
    "address": r"invalid reference",
    "silent": r"i/o timeout|handshake timeout",
}


def download(chart: RemoteChart, login: Login) -> tuple[bytes, str]:
    """Returns the archive, and the version that was asked of the registry."""
    if chart.digest:
        return _pull(chart, login, digest=chart.digest), chart.version
    if chart.is_tag or chart.tag_filter is not None:
        tag = chart.version if chart.is_tag else _highest_tag(chart, login)
        if EXACT_VERSION.fullmatch(version := _as_version(tag)):
            return _pull(chart, login, version), version
        digest = _run(_ORAS, chart, login, ["resolve"], f"{_name(chart)}:{tag}")  # helm takes no other tags
        return _pull(chart, login, digest=digest.decode().strip()), tag
    version = _as_version(chart.version)
    try:
        return _pull(chart, login, version), chart.version
    except TransientError as error:
        if error.message.key != "render_failed.chart_missing" or not _PARTIAL_VERSION.fullmatch(version):
            raise
    return _pull(chart, login, f"{version}.x"), f"{version}.x"  # helm takes "1.2" for a tag, and Flux for a range


def _highest_tag(chart: RemoteChart, login: Login) -> str:
    """Returns the highest tag in the chart's range. Helm's own listing would leave out those that start with "v"."""
    tags = _run(_ORAS, chart, login, ["repo", "tags"], _name(chart)).decode().split()
    found = map(_as_version, versions.filtered(chart, tags))
    return versions.highest_in_range(chart, list(filter(EXACT_VERSION.fullmatch, found)))


def _as_version(tag: str) -> str:
    return tag.replace("_", "+")  # a tag cannot hold a "+"


def _name(chart: RemoteChart) -> str:
    return f"{chart.repository.removeprefix('oci://')}/{chart.name}"


def _pull(chart: RemoteChart, login: Login, version: str = "", digest: str = "") -> bytes:
    reference = f"{chart.repository}/{chart.name}" + (f"@{digest}" if digest else "")
    return _run(_HELM, chart, login, ["pull", f"--version={version}"], reference, "*.tgz")


def _run(program: Program, chart: RemoteChart, login: Login, command: list[str], name: str, writes: str = "") -> bytes:
    """Runs helm or oras against the chart's registry. Both take the same flags and the same file of logins."""
    server = urlsplit(chart.repository)
    files = {"logins.json": _logins_file(server.netloc, login)}
    # As with Docker, a registry on this host need not have TLS.
    is_plain = server.hostname in LOOPBACK and not login.ca
    flags = ["--registry-config=logins.json", f"--plain-http={str(is_plain).lower()}"]
    if login.ca:
        files["ca.pem"] = login.ca_bundle()
        flags.append("--ca-file=ca.pem")
    # Without a PATH, the program finds none of the host's credential helpers.
    settings = {"PATH": ""} | (_without_plain_http(server.netloc) if login.has_password else {})
    try:
        return program.download(files, [*command, *flags, "--", name], writes, settings)
    except Failure as error:
        raise _explained(chart, error) from None


def _logins_file(server: str, login: Login) -> bytes:
    """Returns the login in Docker's format, for this one server."""
    name = "https://index.docker.io/v1/" if server in DOCKER_HUB else server
    pair = base64.b64encode(f"{login.username}:{login.password}".encode()).decode()
    return json.dumps({"auths": {name: {"auth": pair}} if login.has_password else {}}).encode()


def _without_plain_http(server: str) -> dict[str, str]:
    """Returns proxy settings under which a program cannot use plain http, except on loopback.

    It would take the login to an http token service, or along a redirect to http. So http gets a proxy that does
    not exist, and the exceptions from the proxy are narrowed to the ports of TLS.
    """
    listed = (os.environ.get("NO_PROXY") or os.environ.get("no_proxy") or "").replace(",", " ").split()
    settings = {"HTTP_PROXY": DEAD_PROXY, "NO_PROXY": "", "no_proxy": ""}
    if "*" in listed or not (os.environ.get("HTTPS_PROXY") or os.environ.get("https_proxy")):
        return settings | {"HTTPS_PROXY": "", "https_proxy": ""}
    direct = [f"{host}:443" for host in listed if not re.search("[:/]", host)]
    if listed and should_bypass_proxies(f"https://{server}", ",".join(listed)):
        direct.append(server if urlsplit(f"//{server}").port else f"{server}:443")
    return settings | {"NO_PROXY": ",".join(direct)}


def _explained(chart: RemoteChart, error: Failure) -> Failure:
    if error.message.key == "limit.time":
        return failure(chart, "silent")
    if error.message.key != "render_failed.program":
        return error
    said = re.sub(r"\?[^\s\"]*", "", str(error.message.params["problem"]))  # a query may hold a signature
    if DEAD_PROXY.removeprefix("http://") in said:
        return failure(chart, "unencrypted")
    cause = next((cause for cause, pattern in _CAUSES.items() if re.search(pattern, said)), "unreachable")
    return failure(chart, cause, problem=said)

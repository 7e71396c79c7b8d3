"""Finds which kinds a cluster serves. The answers are the same for every user, and are kept for a few minutes."""

import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import quote

from app.adapters.cluster.errors import ClusterError, Refused, UnknownKind, Unreachable
from app.adapters.cluster.transport import ApiRequest, ApiTransport
from app.engine.scope import Capabilities
from app.kube import Schema

KEEP_SECONDS = 300
GROUP_SECONDS = 3.0  # what a dead aggregated API may cost
_API_VERSION = re.compile(r"([a-z0-9][-a-z0-9.]*/)?[a-z0-9][-a-z0-9]*")

T = TypeVar("T")


@dataclass(frozen=True)
class Kind:
    group: str
    version: str
    kind: str
    plural: str
    namespaced: bool
    verbs: tuple[str, ...]
    other_names: tuple[str, ...] = field(default=(), compare=False)  # its singular and its short names

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    @property
    def full_name(self) -> str:
        """Return the kind with its group, which no two kinds share: "Deployment.apps", "Service"."""
        return f"{self.kind}.{self.group}" if self.group else self.kind

    def is_called(self, typed: str) -> bool:
        """Return whether kubectl takes this spelling: `deploy`, `deployments.apps`, `Deployment.v1.apps`."""
        name, _, rest = typed.strip().lower().partition(".")
        groups = ("", self.group, f"{self.version}.{self.group}")
        return name in (self.kind.lower(), self.plural, *self.other_names) and rest in groups

    def path(self, namespace: str | None, name: str | None = None) -> str:
        within = f"/namespaces/{_segment(namespace)}" if self.namespaced and namespace else ""
        return f"{_root(self.api_version)}{within}/{self.plural}" + ("" if name is None else f"/{_segment(name)}")


def _segment(name: str) -> str:
    """Check and quote a name for use in a URL path.

    The server decodes a path before it splits it, so quoting alone would let "web/scale" name a subresource.
    """
    if name in ("", ".", "..") or "/" in name or "%" in name:
        raise ClusterError("bad_name", name=name)
    return quote(name, safe="", errors="replace")


def _root(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


class Discovery:
    def __init__(self, transport: ApiTransport) -> None:
        self._transport = transport
        self._kept: dict[str, tuple[float, Any]] = {}

    def kinds(self) -> list[Kind]:
        """Return each kind once, in its preferred version; the core group comes first, then the server's order."""
        preferred: dict[str, Kind] = {}
        for kind in self._served():
            preferred.setdefault(kind.full_name, kind)
        return list(preferred.values())

    def kind(self, api_version: str, name: str) -> Kind:
        if _API_VERSION.fullmatch(api_version):
            for fresh in (False, True):
                for kind in self._keep(api_version, lambda: self._read_kinds(api_version), fresh):
                    if kind.kind == name:
                        return kind
        raise UnknownKind(f"{api_version} {name}")

    def find_kind(self, typed: str) -> Kind:
        for fresh in (False, True):
            for kind in self._served(fresh):  # the preferred version first
                if kind.is_called(typed):
                    return kind
        raise UnknownKind(typed)

    def schema(self, kind: Kind) -> Schema:
        return self._keep(f"schema of {kind.api_version} {kind.kind}", lambda: self._read_schema(kind))

    def capabilities(self) -> Capabilities:
        version = self._keep("the version", self.version)
        names = {name for kind in self._served() for name in (kind.api_version, f"{kind.api_version}/{kind.kind}")}
        return Capabilities(version, tuple(sorted(names)))

    def version(self) -> str:
        answer = self._transport.send(ApiRequest("GET", "/version", seconds=GROUP_SECONDS))
        if "gitVersion" not in answer:
            raise Unreachable("cluster_unreachable.not_kubernetes", server=self._transport.server, status=200)
        return str(answer["gitVersion"])

    def _keep(self, key: str, read: Callable[[], T], fresh: bool = False) -> T:
        """Return a cached answer, reading it first if needed.

        It takes no lock: two threads may both read, but none waits for another's slow request.
        """
        kept = self._kept.get(key)
        if fresh or kept is None or time.monotonic() > kept[0]:
            kept = self._kept[key] = (time.monotonic() + KEEP_SECONDS, read())
        value: T = kept[1]
        return value

    def _served(self, fresh: bool = False) -> list[Kind]:
        return self._keep("all kinds", self._read_served, fresh)

    def _read_served(self) -> list[Kind]:
        core = self._read_kinds("v1")
        if not core:
            raise Unreachable("cluster_unreachable.not_kubernetes", server=self._transport.server, status=404)
        groups = self._transport.send(ApiRequest("GET", "/apis")).get("groups") or []
        versions = [version["groupVersion"] for group in groups for version in group["versions"]]  # preferred first
        with ThreadPoolExecutor(8) as pool:
            return [*core, *(kind for kinds in pool.map(self._read_kinds_if_alive, versions) for kind in kinds)]

    def _read_kinds_if_alive(self, api_version: str) -> list[Kind]:
        """Read the kinds of one API version.

        A group that does not answer keeps the kinds that it had, so that a chart renders as it did.
        """
        try:
            return self._keep(api_version, lambda: self._read_kinds(api_version), fresh=True)
        except ClusterError:
            return list(self._kept.get(api_version, (0, []))[1])

    def _read_kinds(self, api_version: str) -> list[Kind]:
        group, _, version = api_version.rpartition("/")
        listed = self._get_if_there(ApiRequest("GET", _root(api_version), seconds=GROUP_SECONDS)).get("resources") or []
        return [
            Kind(
                group,
                version,
                r["kind"],
                r["name"],
                r["namespaced"],
                tuple(r["verbs"] or ()),
                tuple(filter(None, [r.get("singularName"), *r.get("shortNames", ())])),
            )
            for r in listed
            if "/" not in r["name"]
        ]

    def _read_schema(self, kind: Kind) -> Schema:
        document = self._get_if_there(ApiRequest("GET", f"/openapi/v3{_root(kind.api_version)}"))
        return Schema.from_openapi(document, kind.group, kind.version, kind.kind)

    def _get_if_there(self, request: ApiRequest) -> dict[str, Any]:
        try:
            return self._transport.send(request)
        except Refused as refusal:
            if refusal.status != 404:
                raise
            return {}

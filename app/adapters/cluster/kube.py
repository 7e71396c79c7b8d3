import copy
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kubernetes.client.rest import RESTClientObject

from app.adapters.cluster import credentials
from app.adapters.cluster.discovery import Discovery, Kind
from app.adapters.cluster.errors import ClusterError, Refused
from app.adapters.cluster.transport import READ_SECONDS, ApiRequest, ApiTransport
from app.kube import Obj
from app.kube.managers import YEKE

CHUNK = 500
_MERGE_PATCH = "application/merge-patch+json"
_AS_TABLE = "application/json;as=Table;g=meta.k8s.io;v=v1,application/json"


@dataclass(frozen=True)
class ObjectPage:
    items: list[Obj]
    token: str | None  # asks for the next page; None on the last
    version: str | None = None  # the list's resourceVersion, from which a watch can go on


class Kube:
    """A client for one cluster.

    It is safe to share between threads. A list in the namespace None or "" covers every namespace.
    """

    def __init__(self, load: Callable[[], RESTClientObject]) -> None:
        self._transport = ApiTransport(load)
        self._headers: tuple[tuple[str, str], ...] = ()
        discovery = Discovery(self._transport)
        self.kinds = discovery.kinds
        self.kind = discovery.kind  # this and find_kind raise UnknownKind, after asking the server once more
        self.find_kind = discovery.find_kind
        self.schema = discovery.schema
        self.capabilities = discovery.capabilities
        self.version = discovery.version

    @classmethod
    def from_kubeconfig(cls, text: str) -> "Kube":
        return cls(lambda: credentials.inline_client(text))

    @classmethod
    def from_server_context(cls, file: Path | None, context: str) -> "Kube":
        """Connect through a context of the server's kubeconfig or, without a file, as the service account of Yeke's
        pod.
        """
        return cls(lambda: credentials.server_client(file, context))

    @property
    def server(self) -> str:
        return self._transport.server

    def acting_as(self, username: str, groups: Iterable[str] = ()) -> "Kube":
        """Return a client that impersonates the user, and shares this one's connections and discovery."""
        if not username.strip():  # the server would take an empty name for no impersonation at all
            raise ClusterError("bad_name", name=username)
        names = [("Impersonate-User", username), *(("Impersonate-Group", group) for group in groups)]
        other = copy.copy(self)
        other._headers = tuple((header, name.encode().decode("latin-1")) for header, name in names)  # sent as UTF-8
        return other

    def get(self, kind: Kind, namespace: str | None, name: str) -> Obj | None:
        try:
            return self._send(kind, ApiRequest("GET", _path_of_one(kind, namespace, name)))
        except Refused as refusal:
            if refusal.status != 404:
                raise
            return None

    def page(
        self,
        kind: Kind,
        namespace: str | None,
        limit: int = CHUNK,
        token: str | None = None,
        selector: str | None = None,
    ) -> ObjectPage:
        """Return a page of whole objects. `selector` is a field selector."""
        query = {"limit": limit, "continue": token, "fieldSelector": selector}
        answer = self._list(kind, ApiRequest("GET", kind.path(namespace), query))
        items = [{"apiVersion": kind.api_version, "kind": kind.kind, **item} for item in answer.get("items") or []]
        return ObjectPage(items, answer["metadata"].get("continue") or None, answer["metadata"].get("resourceVersion"))

    def pages(self, kind: Kind, namespace: str | None, limit: int, selector: str | None = None) -> Iterator[ObjectPage]:
        yield (page := self.page(kind, namespace, limit, None, selector))
        while page.token:
            yield (page := self.page(kind, namespace, limit, page.token, selector))

    def watch(
        self, kind: Kind, namespace: str | None, version: str | None, seconds: int, selector: str | None = None
    ) -> Iterator[tuple[str, Obj]]:
        """Start a watch, and return its events, each as type and object, until the server ends it after `seconds`.

        Iterating raises `Refused` with status 410 if the server no longer has the events since `version`.
        """
        query = {"watch": "true", "resourceVersion": version, "timeoutSeconds": seconds, "fieldSelector": selector}
        request = ApiRequest("GET", kind.path(namespace), query | {"allowWatchBookmarks": "true"})
        return map(_event, self._transport.stream(replace(request, seconds=seconds + READ_SECONDS), self._headers))

    def summaries(self, kind: Kind, namespace: str | None, limit: int = CHUNK, token: str | None = None) -> ObjectPage:
        """Return a page of objects, each with only `metadata` and `columns`: what `kubectl get` prints, by heading."""
        query = {"limit": limit, "continue": token}
        answer = self._list(kind, ApiRequest("GET", kind.path(namespace), query, accept=_AS_TABLE))
        items = [
            {"metadata": item["metadata"], "columns": {}} for item in answer.get("items") or []
        ]  # no tables served
        for row in answer.get("rows") or []:
            cells = zip(answer["columnDefinitions"], row["cells"], strict=False)
            columns = {column["name"]: cell for column, cell in cells if not column.get("priority")}
            items.append({"metadata": row["object"]["metadata"], "columns": columns})
        return ObjectPage(items, answer["metadata"].get("continue") or None)

    def list_all(self, kind: Kind, namespace: str | None = None, summaries: bool = False) -> Iterator[Obj]:
        """Yield every object of a kind. It is lazy, so that only one page is in memory: errors come while iterating."""
        read = self.summaries if summaries else self.page
        page = read(kind, namespace, CHUNK, None)
        yield from page.items
        while page.token:
            page = read(kind, namespace, CHUNK, page.token)
            yield from page.items

    def list_matching(self, kind: Kind, namespace: str | None, labels: str = "", fields: str = "") -> Iterator[Obj]:
        """Yield the objects that a label selector and a field selector choose, a page at a time."""
        query: dict[str, Any] = {"limit": CHUNK, "labelSelector": labels or None, "fieldSelector": fields or None}
        while query.get("continue") != "":
            answer = self._list(kind, ApiRequest("GET", kind.path(namespace), query))
            yield from answer.get("items") or []
            query = query | {"continue": answer["metadata"].get("continue") or ""}

    def patch(
        self,
        kind: Kind,
        namespace: str | None,
        name: str,
        merge_patch: object,
        dry_run: bool = False,
        manager: str = YEKE,
    ) -> Obj:
        """Send a JSON merge patch, and return the stored object.

        A `metadata.resourceVersion` in the patch is a precondition: Refused with status 409 if it is stale.
        """
        path = _path_of_one(kind, namespace, name)
        return self._write(
            kind, ApiRequest("PATCH", path, {"fieldManager": manager}, merge_patch, _MERGE_PATCH), dry_run
        )

    def create(self, kind: Kind, obj: Obj, dry_run: bool = False) -> Obj:
        path = _path_of_one(kind, obj.get("metadata", {}).get("namespace"), None)
        return self._write(kind, ApiRequest("POST", path, body=obj), dry_run)

    def delete(
        self,
        kind: Kind,
        namespace: str | None,
        name: str,
        uid: str | None = None,
        dry_run: bool = False,
        version: str | None = None,
    ) -> None:
        """Delete an object.

        `uid` and `version`, a resourceVersion, are preconditions: Refused with status 409 if either is stale.
        """
        options = {
            "preconditions": {"uid": uid, "resourceVersion": version},
            "propagationPolicy": "Background",  # as kubectl does; a Job's pods would otherwise stay
            "dryRun": ["All"] if dry_run else [],  # here, since the server ignores the query of a DELETE with a body
        }
        self._send(kind, ApiRequest("DELETE", _path_of_one(kind, namespace, name), body=options, writes=not dry_run))

    def would_store(self, kind: Kind, namespace: str | None, name: str, merge_patch: object) -> Obj:
        """Return what the server would store after a patch.

        It is a dry run that drops unknown fields, as the server does for a reconciler, where `patch` refuses them.
        """
        path = _path_of_one(kind, namespace, name)
        request = ApiRequest("PATCH", path, {"fieldValidation": "Ignore"}, merge_patch, _MERGE_PATCH)
        return self._write(kind, request, dry_run=True)

    def _list(self, kind: Kind, request: ApiRequest) -> dict[str, Any]:
        try:
            return self._send(kind, request)
        except Refused as refusal:
            if refusal.status != 410 or not refusal.continue_token:
                raise
            # The list's snapshot is gone. The token on offer goes on from the same key, in today's data.
            return self._send(kind, replace(request, query={**request.query, "continue": refusal.continue_token}))

    def _write(self, kind: Kind, request: ApiRequest, dry_run: bool) -> Obj:
        options = {"fieldManager": YEKE, "fieldValidation": "Strict", "dryRun": "All" if dry_run else None}
        return self._send(kind, replace(request, query={**options, **request.query}, writes=not dry_run))

    def _send(self, kind: Kind, request: ApiRequest) -> dict[str, Any]:
        return self._transport.send(replace(request, about_secret=kind.full_name == "Secret"), self._headers)


def _event(line: dict[str, Any]) -> tuple[str, Obj]:
    obj = line["object"]
    if line["type"] == "ERROR":
        causes = (obj.get("details") or {}).get("causes") or ()
        is_ahead = any(cause.get("reason") == "ResourceVersionTooLarge" for cause in causes)  # as after a restore
        raise Refused(410 if is_ahead else int(obj.get("code", 500)), str(obj.get("message", "")))
    return line["type"], obj


def _path_of_one(kind: Kind, namespace: str | None, name: str | None) -> str:
    if kind.namespaced and not namespace:
        raise ClusterError("bad_name.no_namespace", kind=kind.kind)
    return kind.path(namespace, name)

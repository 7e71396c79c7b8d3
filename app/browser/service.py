import time
from dataclasses import dataclass

from flask_babel import gettext as _

from app.accounts.models import User
from app.adapters.cluster import ClusterError, Kind, Kube, Refused, UnknownKind
from app.browser.forms import KindName, ObjectAddress, ObjectSearch
from app.clusters import grants
from app.clusters.connection import connect, explained
from app.clusters.models import Cluster
from app.clusters.wording import say
from app.kube import Identity, Obj, controller_of, masked
from app.platform.errors import Forbidden, Invalid, NotFound
from app.platform.paging import Page

PAGE_SIZE = 50
CHUNK = 500
SEARCH_SECONDS = 5.0  # after which a search shows what it has found, and offers to go on
MAX_NAMESPACES = 2000


@dataclass(frozen=True)
class FoundObjects:
    kind: Kind
    namespace: str | None  # None: all of them
    page: Page[Obj]  # of `Kube.summaries`


@dataclass(frozen=True)
class Shown:
    identity: Identity
    obj: Obj  # masked
    owner: Obj | None
    may_open_owner: bool
    verbs: tuple[str, ...]  # what the cluster can do with this kind


def namespace_choices(user: User, cluster: Cluster) -> list[str]:
    """Return the namespaces to offer the user, or none if they cannot be listed and one has to be typed."""
    if granted := grants.namespaces(user, cluster):
        return granted
    with explained():
        kube = connect(cluster, user)
        try:
            page = kube.summaries(kube.kind("v1", "Namespace"), None, MAX_NAMESPACES)
        except Refused:
            return []
    return [] if page.token else [item["metadata"]["name"] for item in page.items]


def kind_choices(user: User, cluster: Cluster) -> list[Kind]:
    everywhere = grants.may_read(user, cluster, None)
    with explained():
        kinds = connect(cluster).kinds()
    usable = [kind for kind in kinds if "list" in kind.verbs and (kind.namespaced or everywhere)]
    return sorted(usable, key=lambda kind: kind.full_name.lower())


def find_kind(cluster: Cluster, wanted: KindName) -> Kind:
    with explained():
        kube = connect(cluster)
        return kube.kind(wanted.api_version, wanted.name) if wanted.api_version else kube.find_kind(wanted.name)


def search(user: User, cluster: Cluster, query: ObjectSearch) -> FoundObjects:
    with explained():
        kube = connect(cluster, user)
        try:
            kind = kube.find_kind(query.kind)
        except UnknownKind as error:
            raise Invalid(kind=say(error.message)) from None
        granted = grants.namespaces(user, cluster)
        namespace = (query.namespace or (granted[0] if granted else None)) if kind.namespaced else None
        grants.require_read(user, cluster, namespace)
        return FoundObjects(kind, namespace, _matching(kube, kind, namespace, query))


def _matching(kube: Kube, kind: Kind, namespace: str | None, query: ObjectSearch) -> Page[Obj]:
    """Return a page of the objects whose name holds the search text.

    The server cannot search by part of a name, so its pages are sifted here, one in memory at a time.
    """
    skipped, _dot, token = query.cursor.partition(".")
    skip, deadline = int(skipped), time.monotonic() + SEARCH_SECONDS
    rows: list[Obj] = []
    while True:
        chunk = kube.summaries(kind, namespace, CHUNK, token or None)
        for position, row in enumerate(chunk.items[skip:], skip):
            if query.search.lower() in row["metadata"]["name"].lower():
                if len(rows) == PAGE_SIZE:
                    return Page(rows, f"{position}.{token}")
                rows.append(row)
        if not chunk.token or time.monotonic() > deadline:
            return Page(rows, chunk.token and f"0.{chunk.token}")
        skip, token = 0, chunk.token


def show(user: User, cluster: Cluster, address: ObjectAddress) -> Shown:
    with explained():
        kube = connect(cluster, user)
        kind = kube.kind(address.api_version, address.kind)
        identity = Identity(kind.group, kind.kind, address.namespace if kind.namespaced else "", address.name)
        grants.require_read(user, cluster, identity.namespace)
        obj = kube.get(kind, identity.namespace, identity.name)
    if obj is None:
        raise NotFound(_("%(object)s is not in the cluster. It may have been deleted.", object=identity))
    owner = controller_of(obj)
    may_open = owner is not None and _may_open(user, cluster, kube, owner)
    return Shown(identity, _fit_to_show(obj), owner, may_open, kind.verbs)


def _may_open(user: User, cluster: Cluster, kube: Kube, owner: Obj) -> bool:
    """Return whether the user's grants reach an owner. It is in its object's namespace, or cluster-scoped."""
    try:
        return kube.kind(owner["apiVersion"], owner["kind"]).namespaced or grants.may_read(user, cluster, None)
    except ClusterError:
        return False


def _fit_to_show(obj: Obj) -> Obj:
    shown = masked(obj)
    shown["metadata"].pop("managedFields", None)
    return shown


def why_read_only(user: User, cluster: Cluster, identity: Identity) -> str:
    try:
        grants.require_write(user, cluster, identity)
    except Forbidden as refusal:
        return refusal.detail
    return ""

"""The object browser's JSON routes, which the terminal client uses to resolve and complete names."""

from typing import Any

from pydantic import Field

from app.accounts.models import Role
from app.browser import service
from app.browser.forms import KindName, ObjectAddress, ObjectSearch
from app.clusters import service as clusters
from app.kube import without_bookkeeping
from app.web.access import allow, user
from app.web.api import Listing, Reply, api_blueprint, json_route

bp = api_blueprint("browser")


class KindReply(Reply):
    api_version: str = Field(serialization_alias="apiVersion")
    kind: str
    plural: str
    namespaced: bool


class ObjectName(Reply):
    namespace: str = ""
    name: str


class ObjectReply(Reply):
    object: dict[str, Any]


@bp.get("/clusters/<int:cluster_id>/kinds")
@allow(Role.OPERATOR)
@json_route()
def list_kinds(cluster_id: int) -> Listing[KindReply]:
    """List the kinds that the user can browse."""
    kinds = service.kind_choices(user(), clusters.get(cluster_id, user()))
    return Listing(items=[KindReply.model_validate(kind) for kind in kinds])


@bp.get("/clusters/<int:cluster_id>/kind")
@allow(Role.OPERATOR)
@json_route()
def show_kind(cluster_id: int, query: KindName) -> KindReply:
    """Find a kind by any of kubectl's spellings, such as `deploy`, or by its exact name and `api_version`."""
    return KindReply.model_validate(service.find_kind(clusters.get(cluster_id, user()), query))


@bp.get("/clusters/<int:cluster_id>/namespaces")
@allow(Role.OPERATOR)
@json_route()
def list_namespaces(cluster_id: int) -> Listing[str]:
    """List the user's namespaces. The list is empty where the cluster does not let Yeke list them."""
    return Listing(items=service.namespace_choices(user(), clusters.get(cluster_id, user())))


@bp.get("/clusters/<int:cluster_id>/objects")
@allow(Role.OPERATOR)
@json_route()
def list_objects(cluster_id: int, query: ObjectSearch) -> Listing[ObjectName]:
    """List the objects of a kind whose name holds `search`."""
    page = service.search(user(), clusters.get(cluster_id, user()), query).page
    return Listing(items=[ObjectName.model_validate(row["metadata"]) for row in page.items], next=page.next)


@bp.get("/clusters/<int:cluster_id>/object")
@allow(Role.OPERATOR)
@json_route()
def show_object(cluster_id: int, query: ObjectAddress) -> ObjectReply:
    """Return a live object without its status and bookkeeping, and with Secret values masked."""
    return ObjectReply(object=without_bookkeeping(service.show(user(), clusters.get(cluster_id, user()), query).obj))

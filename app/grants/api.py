from pydantic import Field

from app.accounts import service as accounts
from app.accounts.models import Role
from app.clusters import grants
from app.clusters.grants import NewGrant, NewGroupGrant
from app.web.access import allow, user
from app.web.api import Listing, Reply, api_blueprint, json_route

bp = api_blueprint("grants")


class GrantReply(Reply):
    id: int
    group: str | None = Field(validation_alias="group_name")
    cluster: int | None = Field(validation_alias="cluster_id")
    namespaces: list[str] | None
    privileged: bool


@bp.get("/users/<int:user_id>/grants")
@allow(Role.ADMIN)
@json_route()
def list_grants(user_id: int) -> Listing[GrantReply]:
    """List the user's grants. One that they have through a group names it in `group`."""
    return Listing(items=[GrantReply.model_validate(grant) for grant in grants.of_user(accounts.get(user_id))])


@bp.post("/users/<int:user_id>/grants")
@allow(Role.ADMIN)
@json_route(201)
def add_grant(user_id: int, body: NewGrant) -> GrantReply:
    """Give an operator a grant.

    Null is every cluster, or all namespaces. `privileged` adds cluster-scoped and RBAC objects.
    """
    return GrantReply.model_validate(grants.add(user(), accounts.get(user_id), body))


@bp.delete("/users/<int:user_id>/grants/<int:grant_id>")
@allow(Role.ADMIN)
@json_route(204)
def revoke_grant(user_id: int, grant_id: int) -> None:
    grants.revoke(user(), accounts.get(user_id), grant_id)


@bp.get("/group-grants")
@allow(Role.ADMIN)
@json_route()
def list_group_grants() -> Listing[GrantReply]:
    return Listing(items=[GrantReply.model_validate(grant) for grant in grants.of_groups()])


@bp.post("/group-grants")
@allow(Role.ADMIN)
@json_route(201)
def add_group_grant(body: NewGroupGrant) -> GrantReply:
    """Give a grant to every operator who was in the identity provider's group at their last sign-on."""
    return GrantReply.model_validate(grants.add_for_group(user(), body))


@bp.delete("/group-grants/<int:grant_id>")
@allow(Role.ADMIN)
@json_route(204)
def revoke_group_grant(grant_id: int) -> None:
    grants.revoke(user(), None, grant_id)

"""Which clusters and namespaces each operator may work in."""

from typing import Any

from flask_babel import gettext as _
from pydantic import Field, field_validator
from sqlalchemy import ForeignKey, bindparam, select
from sqlalchemy.orm import Mapped, joinedload, mapped_column, relationship

from app.accounts.models import Membership, Role, User
from app.clusters.fields import Namespaces
from app.clusters.models import Cluster
from app.kube import Identity
from app.messages import N_
from app.platform import audit
from app.platform.db import NO_ID_REUSE, Base, session
from app.platform.errors import Forbidden, Invalid, NotFound
from app.platform.inputs import Id, Input, Line


class Grant(Base):
    """An operator's permission to work in some clusters and namespaces.

    An operator may do what any one of their grants allows. Other roles' grants are kept, but play no part.
    """

    __tablename__ = "grants"
    __table_args__ = NO_ID_REUSE

    id: Mapped[int] = mapped_column(primary_key=True)
    # A grant is for a user, or else for the members of one of the identity provider's groups.
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"), index=True)
    group_name: Mapped[str | None] = mapped_column(index=True)
    cluster_id: Mapped[int | None] = mapped_column(ForeignKey("clusters.id"))  # None: all, also those added later
    cluster: Mapped[Cluster | None] = relationship()
    namespaces: Mapped[list[str] | None]  # None: all, and cluster-scoped objects
    privileged: Mapped[bool]  # may also write the cluster-scoped and RBAC objects that it reaches

    def reaches(self, namespace: str | None) -> bool:
        return self.namespaces is None or namespace in self.namespaces


class NewGrant(Input):
    cluster: Id | None  # required, so that "all clusters" is never granted by leaving it out
    namespaces: Namespaces | None = None
    privileged: bool = False

    @field_validator("namespaces")
    @classmethod
    def _not_empty(cls, namespaces: list[str] | None) -> list[str] | None:
        if namespaces == []:
            raise ValueError(_("Name at least one namespace, or grant all of them."))
        return namespaces


class NewGroupGrant(NewGrant):
    group: Line = Field(min_length=1)


RBAC = "rbac.authorization.k8s.io"
_GROUPS_OF_USER = select(Membership.group_name).filter_by(user_id=bindparam("user"))
_OF_USER = (  # built once, since most requests ask
    select(Grant)
    .where((Grant.user_id == bindparam("user")) | Grant.group_name.in_(_GROUPS_OF_USER))
    .order_by(Grant.id)
    .options(joinedload(Grant.cluster))
)
_NO_RBAC_GRANT = N_(
    "%(object)s is an RBAC object. Changing it takes a grant for cluster-scoped and RBAC objects "
    "in its namespace of %(cluster)s. Ask an admin."
)
_NO_CLUSTER_SCOPED_GRANT = N_(
    "%(object)s is cluster-scoped. Changing it takes a grant for cluster-scoped and RBAC objects "
    "in all namespaces of %(cluster)s. Ask an admin."
)


def visible_clusters(user: User) -> list[Cluster]:
    return list(reach(user))


def reach(user: User) -> dict[Cluster, list[str] | None]:
    """Return the `namespaces` of each cluster that the user can see."""
    clusters = session.scalars(select(Cluster).filter_by(removed_at=None).order_by(Cluster.name)).all()
    if user.role is not Role.OPERATOR:
        return dict.fromkeys(clusters)
    granted = of_user(user)
    everywhere = {each: namespaces_in(granted, each) for each in clusters}
    return {cluster: names for cluster, names in everywhere.items() if names != []}


def namespaces(user: User, cluster: Cluster) -> list[str] | None:
    """Return the namespaces that the user may read. None is all of them."""
    return namespaces_in(_on(cluster, user), cluster) if user.role is Role.OPERATOR else None


def namespaces_in(grants: list[Grant], cluster: Cluster) -> list[str] | None:
    lists = [grant.namespaces for grant in grants if grant.cluster_id in (None, cluster.id)]
    return None if None in lists else sorted({name for names in lists for name in names or ()})


def may_read(user: User, cluster: Cluster, namespace: str | None) -> bool:
    """Return whether the user may read the namespace.

    An empty namespace stands for cluster-scoped objects, or for all namespaces at once.
    """
    granted = namespaces(user, cluster)
    return granted is None or namespace in granted


def require_read(user: User, cluster: Cluster, namespace: str | None) -> None:
    if may_read(user, cluster, namespace):
        return
    if not namespace:
        raise Forbidden(_("This takes a grant for all namespaces of %(cluster)s. Ask an admin.", cluster=cluster.name))
    names = {"namespace": namespace, "cluster": cluster.name}
    raise Forbidden(_("You have no grant for the namespace %(namespace)s of %(cluster)s. Ask an admin.", **names))


def require_write(user: User, cluster: Cluster, identity: Identity) -> None:
    if user.disabled or not user.has(Role.OPERATOR):
        raise Forbidden(_("Your role does not allow this. Ask an admin."))
    if identity.namespace:
        require_read(user, cluster, identity.namespace)
    if user.has(Role.ADMIN) or (identity.namespace and identity.group != RBAC):
        return
    if not any(grant.privileged and grant.reaches(identity.namespace) for grant in _on(cluster, user)):
        missing = _NO_RBAC_GRANT if identity.namespace else _NO_CLUSTER_SCOPED_GRANT
        raise Forbidden(_(missing, object=identity, cluster=cluster.name))


def _on(cluster: Cluster, user: User) -> list[Grant]:
    return [grant for grant in of_user(user) if grant.cluster_id in (None, cluster.id)]


def of_user(user: User) -> list[Grant]:
    """Return the user's own grants and those of their groups."""
    return list(session.scalars(_OF_USER, {"user": user.id}))


def of_groups() -> list[Grant]:
    granted = select(Grant).filter_by(user_id=None).order_by(Grant.group_name, Grant.id)
    return list(session.scalars(granted.options(joinedload(Grant.cluster))))


def add(actor: User | None, user: User, new: NewGrant) -> Grant:
    return _add(actor, new, user_id=user.id)


def add_for_group(actor: User, new: NewGroupGrant) -> Grant:
    return _add(actor, new, group_name=new.group)


def _add(actor: User | None, new: NewGrant, **holder: int | str) -> Grant:
    cluster = session.get(Cluster, new.cluster) if new.cluster else None
    if new.cluster and (cluster is None or cluster.removed_at):
        raise Invalid(cluster=_("There is no such cluster."))
    for grant in session.scalars(select(Grant).filter_by(**holder)).all():
        if (grant.cluster_id, grant.namespaces, grant.privileged) == (new.cluster, new.namespaces, new.privileged):
            return grant
    grant = Grant(**holder, cluster=cluster, namespaces=new.namespaces, privileged=new.privileged)
    session.add(grant)
    _record(actor, "grant.added", grant)
    session.commit()
    return grant


def revoke(actor: User, user: User | None, grant_id: int) -> None:
    """Revoke one of the user's own grants, or without a user one of a group's."""
    grant = session.get(Grant, grant_id)
    if grant is None or grant.user_id != (user.id if user else None):
        raise NotFound(_("There is no such grant."))
    _delete(actor, grant)
    session.commit()


def revoke_all_on(actor: User, cluster: Cluster) -> None:
    """Delete all grants on a cluster, in the caller's transaction."""
    for grant in session.scalars(select(Grant).filter_by(cluster_id=cluster.id)).all():
        _delete(actor, grant)


def _delete(actor: User, grant: Grant) -> None:
    _record(actor, "grant.revoked", grant)
    session.delete(grant)


def _record(actor: User | None, action: str, grant: Grant) -> None:
    cluster = grant.cluster.name if grant.cluster else None
    details: dict[str, Any] = {"cluster": cluster, "namespaces": grant.namespaces, "privileged": grant.privileged}
    if grant.group_name:
        audit.record(actor, f"group_{action}", grant.group_name, **details)
    else:
        audit.record(actor, action, session.get_one(User, grant.user_id).username, **details)

from flask_babel import gettext as _
from sqlalchemy.exc import IntegrityError

from app.accounts.models import User
from app.adapters.cluster import ClusterError
from app.adapters.cluster.kubeconfig import Kubeconfig
from app.clusters import connection, grants
from app.clusters.forms import ClusterChange, NewCluster
from app.clusters.models import Cluster, new_version
from app.clusters.wording import say
from app.platform import audit
from app.platform.db import now, session
from app.platform.errors import Forbidden, Invalid, NotFound

_SETTINGS = {"name", "second_approver", "impersonate"}


def get(cluster_id: int, user: User) -> Cluster:
    cluster = session.get(Cluster, cluster_id)
    if cluster is None or cluster.removed_at:
        raise NotFound(_("There is no such cluster."))
    if grants.namespaces(user, cluster) == []:
        raise Forbidden(_("You have no grant for this cluster. Ask an admin."))
    return cluster


def create(actor: User | None, new: NewCluster) -> Cluster:
    """Register a cluster. The cluster need not answer: it may be registered while it is down."""
    cluster = Cluster(**new.model_dump(include=_SETTINGS, exclude_none=True))
    _set_credential(cluster, new)
    session.add(cluster)
    stated = new.model_dump(include={"server_context", "second_approver", "impersonate"}, exclude_none=True)
    audit.record(actor, "cluster.registered", cluster.name, server=cluster.server, **stated)
    _commit_if_the_name_is_free()
    return cluster


def update(actor: User, cluster: Cluster, change: ClusterChange) -> None:
    given = change.model_dump(include=_SETTINGS, exclude_none=True)
    changed = {name: value for name, value in given.items() if value != getattr(cluster, name)}
    if change.kubeconfig or change.server_context not in (None, cluster.server_context):
        _set_credential(cluster, change)
        context = cluster.server_context
        audit.record(actor, "cluster.credential_replaced", cluster.name, server=cluster.server, server_context=context)
    if "impersonate" in changed:
        cluster.credential_version = new_version()
    if changed:
        audit.record(actor, "cluster.changed", cluster.name, **changed)
    for name, value in changed.items():
        setattr(cluster, name, value)
    _commit_if_the_name_is_free()


def remove(actor: User, cluster: Cluster) -> None:
    if cluster.binding:
        audit.record(actor, "binding.removed", cluster.name, **cluster.binding.audit_details())
        cluster.binding = None
    grants.revoke_all_on(actor, cluster)
    cluster.kubeconfig = cluster.server_context = None
    cluster.credential_version, cluster.removed_at = new_version(), now()
    audit.record(actor, "cluster.removed", cluster.name, server=cluster.server)
    session.commit()


def _commit_if_the_name_is_free() -> None:
    try:
        session.commit()
    except IntegrityError:
        session.rollback()
        raise Invalid(name=_("Another cluster has this name. Choose another.")) from None


def _set_credential(cluster: Cluster, given: ClusterChange) -> None:
    if given.kubeconfig and given.server_context:
        raise Invalid(kubeconfig=_("Give a kubeconfig or a context of the server's own configuration, not both."))
    if given.kubeconfig:
        cluster.server = Kubeconfig(given.kubeconfig).server
    elif given.server_context:
        cluster.server = _server_of(given.server_context)
    else:
        raise Invalid(kubeconfig=_("Paste the cluster's kubeconfig."))
    cluster.kubeconfig, cluster.server_context = given.kubeconfig, given.server_context or None
    cluster.credential_version = new_version()


def _server_of(context: str) -> str:
    try:
        return connection.from_context(context).server
    except ClusterError as error:
        raise Invalid(server_context=say(error.message)) from error

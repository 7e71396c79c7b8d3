"""Who may read a cluster's tree of sources."""

from flask_babel import gettext as _

from app.accounts.models import User
from app.bindings.models import Binding
from app.clusters.models import Cluster
from app.grants.viewers import Viewers
from app.platform.entitlement import gitops_licensed
from app.platform.errors import Conflict, Forbidden


def readable_binding(user: User, cluster: Cluster) -> Binding:
    """Return the binding, if the user may read its sources. The tree names every namespace's files."""
    if cluster.binding is None:
        raise Conflict(_("This cluster is not bound to a repo."))
    if not gitops_licensed():
        raise Forbidden(_("GitOps mode is not licensed. Changes stay in the cluster."))
    if not Viewers(user).of(cluster, cluster.binding.repo_id).sees_whole_repo:
        raise Forbidden(_("This takes a grant for all namespaces of every cluster that is bound to the repo."))
    return cluster.binding

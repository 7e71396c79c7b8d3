"""A cluster's tree of sources, and the part of an object's page that names its source."""

from flask import Blueprint, g, render_template, url_for
from flask_babel import gettext

from app.accounts.models import Role
from app.bindings import lookups, source_tree
from app.bindings.findings import Origins, SourceTree
from app.bindings.wording import WORDING, say
from app.browser import service, sources
from app.browser.forms import ObjectAddress
from app.clusters import service as clusters
from app.clusters.models import Cluster
from app.grants.viewers import Viewers
from app.messages import Message
from app.operations import wording as operations
from app.platform.entitlement import gitops_licensed
from app.web.access import allow, is_htmx, user
from app.web.forms import query

bp = Blueprint("sources", __name__, url_prefix="/clusters/<int:cluster_id>")

_WORDING = WORDING | operations.WORDING


@bp.app_template_global()
def may_read_sources(cluster: Cluster) -> bool:
    viewers: Viewers = g.setdefault("source_viewers", Viewers(user()))
    return bool(cluster.binding and gitops_licensed() and viewers.of(cluster, cluster.binding.repo_id).sees_whole_repo)


@bp.get("/sources")
@allow(Role.SUPPORT)
def index(cluster_id: int) -> str | tuple[str, int]:
    cluster = clusters.get(cluster_id, user())
    lookup = lookups.ask(sources.readable_binding(user(), cluster), lookups.ALL_SOURCES)
    tree = None if lookup.answer is None else SourceTree.model_validate(lookup.answer)
    if not is_htmx():
        return _render_tree("browser/sources.html", cluster, lookup.id, tree)
    return _render_tree("browser/_sources.html", cluster, lookup.id, tree) if tree else ("", 204)


@bp.get("/sources/<int:lookup_id>")
@allow(Role.SUPPORT)
def rows(cluster_id: int, lookup_id: int) -> str:
    cluster = clusters.get(cluster_id, user())
    sources.readable_binding(user(), cluster)
    return _render_tree("bindings/_source_rows.html", cluster, lookup_id, lookups.earlier_tree(cluster, lookup_id))


def _render_tree(template: str, cluster: Cluster, lookup_id: int, tree: SourceTree | None) -> str:
    page = source_tree.page(tree.sources if tree else [], query(source_tree.Filter))
    address = url_for(".rows", cluster_id=cluster.id, lookup_id=lookup_id)
    return render_template(
        template, cluster=cluster, findings=tree, page=page, rows_address=address, in_dialog=False, say=say
    )


@bp.get("/object/source")
@allow(Role.OPERATOR)
def of_object(cluster_id: int) -> str | tuple[str, int]:
    cluster, address = clusters.get(cluster_id, user()), query(ObjectAddress)
    identity = service.show(user(), cluster, address).identity
    binding = cluster.binding
    if not (binding and gitops_licensed() and binding.covers(identity)):
        return ""
    answer = lookups.ask(binding, lookups.subject_of(address.api_version, identity)).answer
    if answer is None:
        return "", 204
    viewer = Viewers(user()).of(cluster, binding.repo_id)

    def say_within_grant(message: Message) -> str:
        return viewer.redact(message, _WORDING).say(_WORDING, gettext)

    return render_template("browser/_origins.html", found=Origins.model_validate(answer), say=say_within_grant)

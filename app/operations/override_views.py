"""The page of a cluster's overrides."""

from flask import Blueprint, Response, render_template, url_for

from app.accounts.models import Role
from app.clusters import service as clusters
from app.grants.viewers import Viewers
from app.operations import overrides, service
from app.web.access import allow, is_htmx, user
from app.web.forms import go_to

bp = Blueprint("overrides", __name__)


@bp.get("/clusters/<int:cluster_id>/overrides")
@allow(Role.SUPPORT)
def index(cluster_id: int) -> str | tuple[str, int]:
    cluster = clusters.get(cluster_id, user())
    found = overrides.listed(user(), cluster)
    if is_htmx() and found is None:
        return "", 204
    viewer = Viewers(user()).of(cluster, cluster.binding.repo_id if cluster.binding else None)
    template = "operations/_overrides.html" if is_htmx() else "operations/overrides.html"
    return render_template(template, cluster=cluster, found=found, viewer=viewer)


@bp.post("/operations/<int:operation_id>/remove-override")
@allow(Role.OPERATOR)
def remove(operation_id: int) -> Response:
    removal = overrides.plan_removal(user(), service.get(operation_id, user()))
    return go_to(url_for("operations.show", operation_id=removal.id))

from flask import Blueprint, Response, flash, render_template, request, url_for
from flask_babel import gettext as _

from app.accounts.models import Role
from app.clusters import connection, grants, service
from app.clusters.forms import ClusterChange, NewCluster
from app.platform.errors import Invalid, Problem
from app.web.access import allow, user
from app.web.forms import Form, go_to

bp = Blueprint("clusters", __name__, url_prefix="/clusters")


@bp.get("")
@allow(Role.SUPPORT)
def index() -> str:
    reach = grants.reach(user())
    return render_template("clusters/index.html", clusters=list(reach), granted=reach)


@bp.get("/<int:cluster_id>/status")
@allow(Role.SUPPORT)
def status(cluster_id: int) -> str:
    """Render whether a cluster answers.

    It is loaded apart from the list, which must not wait for a cluster that is down.
    """
    cluster = service.get(cluster_id, user())
    try:
        with connection.explained():
            version = connection.connect(cluster).version()
    except Problem as problem:
        return render_template("clusters/_status.html", problem=problem.detail)
    return render_template("clusters/_status.html", problem="", version=version)


@bp.route("/new", methods=["GET", "POST"])
@allow(Role.ADMIN)
def new() -> Response:
    form = Form()
    if form.may_save:
        with form:
            cluster = service.create(user(), form.parse(NewCluster))
            flash(_("%(name)s is registered. Bind it to a repo from its Actions menu.", name=cluster.name))
            return go_to(url_for(".index"))
    return _render(form, cluster=None)


@bp.route("/<int:cluster_id>/edit", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit(cluster_id: int) -> Response:
    cluster = service.get(cluster_id, user())
    boxes = ("second_approver", "impersonate")
    form = Form(**{name: getattr(cluster, name) for name in ("name", "server_context", *boxes)})
    if form.may_save:
        with form:
            change = form.parse(ClusterChange, **{box: box in form.values for box in boxes})
            if cluster.server_context and form.values.get("server_context") == "" and not change.kubeconfig:
                raise Invalid(kubeconfig=_("Paste the cluster's kubeconfig."))
            service.update(user(), cluster, change)
            flash(_("%(name)s is saved.", name=cluster.name))
            return go_to(url_for(".index"))
    return _render(form, cluster=cluster)


def _render(form: Form, **context: object) -> Response:
    contexts = [(name, name) for name in connection.server_contexts()]
    return form.render("clusters/edit.html", contexts=contexts, **context)


@bp.route("/<int:cluster_id>/remove", methods=["GET", "POST"])
@allow(Role.ADMIN)
def remove(cluster_id: int) -> Response | str:
    cluster = service.get(cluster_id, user())
    if request.method != "POST":
        return render_template("clusters/_remove.html", cluster=cluster)
    service.remove(user(), cluster)
    flash(_("%(name)s is removed. Its credentials stay valid in the cluster until you revoke them.", name=cluster.name))
    return go_to(url_for(".index"))

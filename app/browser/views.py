from typing import Any

from flask import Blueprint, Response, render_template, request

from app import yamltext
from app.accounts.models import Role
from app.browser import service
from app.browser.forms import ObjectAddress, ObjectSearch
from app.clusters import grants
from app.clusters import service as clusters
from app.operations.plan import actions
from app.platform.errors import Forbidden
from app.web.access import allow, user
from app.web.forms import Form, query

bp = Blueprint("browser", __name__, url_prefix="/clusters/<int:cluster_id>")


@bp.get("/objects")
@allow(Role.OPERATOR)
def index(cluster_id: int) -> Response:
    cluster = clusters.get(cluster_id, user())
    form = Form()
    form.values = request.args
    shown: dict[str, Any] = {"kinds": [], "namespaces": [], "found": None}
    with form:
        try:
            shown["kinds"] = service.kind_choices(user(), cluster)
            shown["namespaces"] = service.namespace_choices(user(), cluster)
            shown["found"] = service.search(user(), cluster, query(ObjectSearch))
        except Forbidden as refusal:  # with the filters still there, to choose something that is allowed
            form.problem, form.status = refusal.detail, refusal.status
    return form.render(
        "browser/index.html", cluster=cluster, everywhere=grants.may_read(user(), cluster, None), **shown
    )


@bp.get("/object")
@allow(Role.OPERATOR)
def show(cluster_id: int) -> str:
    cluster = clusters.get(cluster_id, user())
    shown = service.show(user(), cluster, query(ObjectAddress))
    return render_template(
        "browser/show.html",
        cluster=cluster,
        shown=shown,
        text=yamltext.dump(shown.obj),
        actions=actions.available(shown.obj, shown.verbs),
        why_read_only=service.why_read_only(user(), cluster, shown.identity),
    )

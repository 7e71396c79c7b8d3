"""The forms in which a change is asked for. Each ends on a card."""

from flask import Blueprint, Response, flash, request, session, url_for
from flask_babel import gettext as _

from app.accounts.models import Role
from app.clusters import grants
from app.clusters import service as clusters
from app.clusters.connection import connect, explained
from app.clusters.models import Cluster
from app.kube import Identity, Obj
from app.operations import listing, service
from app.operations.forms import Create, MoreChanges, Request
from app.operations.models import Operation
from app.operations.plan import actions, planning
from app.platform.errors import Invalid, NotFound
from app.platform.inputs import Id, Input, Line
from app.web.access import allow, user
from app.web.forms import Form, go_to

bp = Blueprint("changes", __name__, url_prefix="/clusters/<int:cluster_id>")

_GATHERING = "gathering"  # in the cookie: the plan that the next form offers first
_FIELD_AT_FAULT = {"scale": "replicas", "image": "image", "env": "variable", "yaml": "yaml"}


class _Plan(Input):
    plan: Id | None = None
    reason: Line = ""


@bp.route("/change/<action>", methods=["GET", "POST"])
@allow(Role.OPERATOR)
def form(cluster_id: int, action: str) -> Response:
    cluster = clusters.get(cluster_id, user())
    obj = _live_object(cluster)
    chosen = actions.ACTIONS.get(action)
    if chosen is None or not chosen.fits(obj):
        raise NotFound(_("This object cannot be changed in that way. Edit it as YAML."))
    containers = actions.containers(obj)
    container = containers.get(request.values.get("container", "")) or next(iter(containers.values()), {})
    typed = Form({"plan": session.get(_GATHERING), **chosen.defaults(obj)}, **chosen.live_values(obj, container))
    if typed.may_save:
        with typed:
            return _plan(cluster, typed, [chosen.request(obj, typed)], _FIELD_AT_FAULT.get(action))
    context = {"obj": obj, "identity": Identity.of(obj), "containers": containers, "container": container}
    return typed.render("changes/form.html", cluster=cluster, action=chosen, plans=_open_plans(cluster), **context)


@bp.route("/create", methods=["GET", "POST"])
@allow(Role.OPERATOR)
def create(cluster_id: int) -> Response:
    cluster = clusters.get(cluster_id, user())
    typed = Form({"namespace": request.args.get("namespace"), "plan": session.get(_GATHERING)})
    if typed.may_save:
        with typed:
            objects = actions.typed_objects(typed.values.get("yaml", ""))
            for obj in objects:
                obj["metadata"]["namespace"] = (
                    obj["metadata"].get("namespace") or typed.values.get("namespace", "").strip()
                )
            return _plan(cluster, typed, [Create.parse({"object": obj}) for obj in objects], "yaml")
    return typed.render("changes/create.html", cluster=cluster, plans=_open_plans(cluster))


@bp.get("/add-to/<int:operation_id>")
@allow(Role.OPERATOR)
def add_to(cluster_id: int, operation_id: int) -> Response:
    operation = service.get(operation_id, user())
    session[_GATHERING] = operation.id
    flash(_("Pick an object. Your next change joins operation %(number)s.", number=operation.id))
    return go_to(url_for("browser.index", cluster_id=cluster_id, namespace=operation.changes[0].namespace or None))


def _live_object(cluster: Cluster) -> Obj:
    name = request.args.get("name", "")
    with explained():
        kube = connect(cluster, user())
        kind = kube.kind(request.args.get("api_version", ""), request.args.get("kind", ""))
        identity = Identity(kind.group, kind.kind, request.args.get("namespace", "") if kind.namespaced else "", name)
        grants.require_write(user(), cluster, identity)
        obj = kube.get(kind, identity.namespace, name)
    if obj is None:
        raise NotFound(_("The cluster has no %(object)s.", object=identity))
    return obj


def _open_plans(cluster: Cluster) -> list[Operation]:
    awaiting = listing.page(user(), listing.OperationQuery(show="awaiting", cluster=cluster.id)).items
    mine = (each for each in awaiting if user().id in each.planner_ids or each.id == session.get(_GATHERING))
    return [operation for operation in mine if operation.applies]


def _plan(cluster: Cluster, typed: Form, requests: list[Request], field_at_fault: str | None) -> Response:
    wish = typed.parse(_Plan)
    operation = service.get(wish.plan, user()) if wish.plan else planning.new_operation(user(), cluster)
    if operation.cluster is not cluster:
        raise Invalid(plan=_("That plan is for another cluster."))
    try:
        planning.add(
            user(), operation, MoreChanges.parse({"changes": requests, "reason": wish.reason}), keep_refused=False
        )
    except Invalid as invalid:
        sentence = invalid.fields.get("changes", invalid.detail)
        raise (Invalid(**{field_at_fault: sentence}) if field_at_fault else Invalid(sentence)) from None
    session.pop(_GATHERING, None)
    return go_to(url_for("operations.show", operation_id=operation.id))

"""The forms in which a change is asked for. Each ends on a card."""

from contextlib import suppress
from typing import Any

from flask import Blueprint, Response, request, url_for
from flask_babel import gettext as _

from app.accounts.models import Role
from app.clusters import grants
from app.clusters import service as clusters
from app.clusters.connection import connect, explained
from app.clusters.models import Cluster
from app.kube import Identity, Obj
from app.kube.containers import containers as containers_of
from app.messages import Failure
from app.operations import listing, service
from app.operations.forms import Create, MoreChanges, Request
from app.operations.models import Operation, PlannedChange
from app.operations.plan import actions, planning
from app.operations.plan.requests import asked_for
from app.platform.errors import Forbidden, Invalid, NotFound, Problem
from app.platform.inputs import Id, Input, Line
from app.web.access import allow, user
from app.web.forms import Form, go_to

bp = Blueprint("changes", __name__, url_prefix="/clusters/<int:cluster_id>")

_FIELD_AT_FAULT = {"scale": "replicas", "image": "image", "env": "variable", "yaml": "yaml"}


class _Plan(Input):
    plan: Id | None = None
    reason: Line = ""


@bp.app_context_processor
def _joining() -> dict[str, int | None]:
    """Give templates the number of the plan that the next change joins. It lives in the address, as `plan`."""
    typed = request.args.get("plan", "") if request else ""
    return {"joining": int(typed) if typed.isascii() and typed.isdigit() and len(typed) < 10 else None}


@bp.app_url_defaults
def _keep_joining(endpoint: str, values: dict[str, Any]) -> None:
    """Carry `plan` along the links of the object browser and these forms. Any other link ends the adding."""
    if endpoint.startswith(("browser.", "changes.")) and (number := _joining()["joining"]):
        values.setdefault("plan", number)


@bp.route("/change/<action>", methods=["GET", "POST"])
@allow(Role.OPERATOR)
def form(cluster_id: int, action: str) -> Response:
    cluster = clusters.get(cluster_id, user())
    cannot = NotFound(_("This object cannot be changed in that way. Edit it as YAML."))
    if (chosen := actions.ACTIONS.get(action)) is None:
        raise cannot
    try:
        live = _live_object(cluster)
        if not chosen.fits(live):
            raise cannot
    except Problem as problem:
        if request.method == "GET":
            raise
        return _keep_typed(cluster, chosen, problem)
    joined = _joined_plan(cluster)
    obj = _as_planned(live, joined)
    containers = containers_of(obj)
    container = containers.get(request.values.get("container", "")) or next(iter(containers.values()), {})
    typed = Form(chosen.defaults(obj), **chosen.live_values(obj, container))
    if typed.may_save:
        with typed:
            return _plan(cluster, typed, [chosen.request(obj, typed)], _FIELD_AT_FAULT.get(action))
    plans = _open_plans(cluster)
    holding = [plan for plan in plans if _change_to(live, plan)]
    return typed.render(
        "changes/form.html",
        cluster=cluster,
        action=chosen,
        obj=obj,
        identity=Identity.of(obj),
        containers=containers,
        container=container,
        joined=joined,
        is_as_planned=obj is not live,
        plans=[plan for plan in plans if plan not in holding],
        holding=[] if joined else holding,
    )


def _keep_typed(cluster: Cluster, action: actions.Action, problem: Problem) -> Response:
    """Show a sent form again although its object cannot be read, so that nothing typed is lost."""
    typed, address = Form(), request.args
    typed.problem, typed.status = problem.detail, problem.status
    typed.snapshot = request.form.get("opened_with", "")
    return typed.render(
        "changes/form.html",
        cluster=cluster,
        action=action,
        obj={"apiVersion": address.get("api_version")},
        identity=Identity("", address.get("kind", ""), address.get("namespace", ""), address.get("name", "")),
        container={"name": typed.values.get("container", "")},
        joined=_joined_plan(cluster),
        plans=_open_plans(cluster),
    )


@bp.route("/create", methods=["GET", "POST"])
@allow(Role.OPERATOR)
def create(cluster_id: int) -> Response:
    cluster = clusters.get(cluster_id, user())
    typed = Form({"namespace": request.args.get("namespace")})
    if typed.may_save:
        with typed:
            objects = actions.typed_objects(typed.values.get("yaml", ""))
            for obj in objects:
                obj["metadata"]["namespace"] = (
                    obj["metadata"].get("namespace") or typed.values.get("namespace", "").strip()
                )
            return _plan(cluster, typed, [Create.parse({"object": obj}) for obj in objects], "yaml")
    joined = _joined_plan(cluster)
    return typed.render("changes/create.html", cluster=cluster, joined=joined, plans=_open_plans(cluster))


@bp.get("/add-to/<int:operation_id>")
@allow(Role.OPERATOR)
def add_to(cluster_id: int, operation_id: int) -> Response:
    namespace = service.get(operation_id, user()).changes[0].namespace or None
    return go_to(url_for("browser.index", cluster_id=cluster_id, namespace=namespace, plan=operation_id))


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


def _joined_plan(cluster: Cluster) -> Operation | None:
    """Return the plan that the address names, if a change can still be added to it."""
    with suppress(NotFound, Forbidden):
        plan = service.get(number, user()) if (number := _joining()["joining"]) else None
        if plan and plan.cluster is cluster and plan.applies and plan.can_replan:
            return plan
    return None


def _change_to(obj: Obj, plan: Operation) -> PlannedChange | None:
    return next((change for change in plan.changes if change.identity == Identity.of(obj)), None)


def _as_planned(live: Obj, plan: Operation | None) -> Obj:
    """Return the object with the plan's changes made, so that a further change starts from those."""
    change = _change_to(live, plan) if plan else None
    if change and change.verb == "update" and change.after and change.api_version == live["apiVersion"]:
        with suppress(Failure):
            return asked_for(live, change.requests or [], change.for_engine().schema) or live
    return live


def _open_plans(cluster: Cluster) -> list[Operation]:
    awaiting = listing.page(user(), listing.OperationQuery(show="awaiting", cluster=cluster.id)).items
    return [operation for operation in awaiting if user().id in operation.planner_ids and operation.applies]


def _plan(cluster: Cluster, typed: Form, requests: list[Request], field_at_fault: str | None) -> Response:
    wish = typed.parse(_Plan)
    try:
        operation = service.get(wish.plan, user()) if wish.plan else planning.new_operation(user(), cluster)
        if operation.cluster is not cluster:
            raise Invalid(_("That plan is for another cluster."))
        more = MoreChanges.parse({"changes": requests, "reason": wish.reason})
        planning.add(user(), operation, more, keep_refused=False)
    except (Invalid, Forbidden, NotFound) as refusal:
        sentence = refusal.fields.get("changes", refusal.detail) if isinstance(refusal, Invalid) else refusal.detail
        raise (Invalid(**{field_at_fault: sentence}) if field_at_fault else Invalid(sentence)) from None
    return go_to(url_for("operations.show", operation_id=operation.id))

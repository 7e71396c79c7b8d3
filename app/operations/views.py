"""The card, and the lists of operations."""

from flask import Blueprint, Response, flash, make_response, render_template, request, url_for
from flask_babel import gettext as _
from markupsafe import Markup, escape

from app.accounts.models import Role
from app.grants.viewers import Viewers
from app.operations import diffs, listing, service, visibility
from app.operations.apply import approval
from app.operations.forms import Approval, Replan
from app.operations.lifecycle import BUSY
from app.operations.models import Operation
from app.operations.plan import planning, repo_only, reverts, splitting
from app.operations.proposals import pull_requests
from app.operations.summary import Summary, ending_of
from app.platform.errors import Forbidden, Invalid
from app.web import forms
from app.web.access import allow, is_htmx, user
from app.web.forms import Form, go_to

bp = Blueprint("operations", __name__, url_prefix="/operations")
bp.add_app_template_filter(visibility.say, "said")
bp.add_app_template_filter(Summary, "summary")
bp.add_app_template_filter(ending_of, "ending")


@bp.get("")
@allow(Role.SUPPORT)
def index() -> str:
    query = forms.query(listing.OperationQuery)
    shelves = {} if query.show or query.cursor or query.cluster else listing.needing_attention(user())
    return render_template("operations/index.html", query=query, page=listing.page(user(), query), shelves=shelves)


@bp.get("/<int:operation_id>")
@allow(Role.SUPPORT)
def show(operation_id: int) -> Response:
    if is_htmx() and service.is_still_at(operation_id, request.args.get("seen", "")):
        return make_response("", 204)
    return _card(service.get(operation_id, user()), Form())


@bp.post("/<int:operation_id>/approve")
@allow(Role.OPERATOR)
def approve(operation_id: int) -> Response:
    operation, form = service.get(operation_id, user()), Form()
    with form:
        approval.approve(user(), operation, form.parse(Approval, confirm=_typed_names(operation, form)))
    return _after(operation, form)


@bp.post("/<int:operation_id>/replan")
@allow(Role.OPERATOR)
def replan(operation_id: int) -> Response:
    """Plan again. `box` names the one that was clicked, so that the other keeps the origin of its state."""
    operation, form = service.get(operation_id, user()), Form()
    box = form.values.get("box")
    with form:
        planning.replan(user(), operation, Replan.parse({box: box in form.values} if box else {}))
    return _after(operation, form)


@bp.post("/<int:operation_id>/changes/<int:change_id>/take-out")
@allow(Role.OPERATOR)
def take_out(operation_id: int, change_id: int) -> Response:
    operation, form = service.get(operation_id, user()), Form()
    with form:
        planning.take_out(user(), operation, change_id)
    return _after(operation, form)


@bp.post("/<int:operation_id>/discard")
@allow(Role.OPERATOR)
def discard(operation_id: int) -> Response:
    operation, form = service.get(operation_id, user()), Form()
    with form:
        service.discard(user(), operation)
    return _after(operation, form)


@bp.post("/<int:operation_id>/split")
@allow(Role.OPERATOR)
def split(operation_id: int) -> Response:
    operation, form = service.get(operation_id, user()), Form()
    with form:
        for plan in splitting.split(user(), operation):
            link = Markup('<a href="{}">{}</a>').format(
                url_for(".show", operation_id=plan.id), _("Operation %(number)s", number=plan.id)
            )
            flash(
                escape(_("The changes for another repo have a card of their own, which needs its own approval:"))
                + " "
                + link
            )
        return go_to(url_for(".show", operation_id=operation.id))
    return _card(operation, form)


@bp.post("/<int:operation_id>/retry")
@allow(Role.OPERATOR)
def retry(operation_id: int) -> Response:
    operation, form = service.get(operation_id, user()), Form()
    with form:
        return go_to(url_for(".show", operation_id=repo_only.retry(user(), operation).id))
    return _card(operation, form)


@bp.post("/<int:operation_id>/pull-request")
@allow(Role.OPERATOR)
def ask_provider(operation_id: int) -> Response:
    operation, form = service.get(operation_id, user()), Form()
    with form:
        pull_requests.try_again(user(), operation)
    return _after(operation, form)


@bp.post("/<int:operation_id>/revert")
@allow(Role.OPERATOR)
def revert(operation_id: int) -> Response:
    operation, form = service.get(operation_id, user()), Form()
    with form:
        return go_to(url_for(".show", operation_id=reverts.revert(user(), operation).id))
    return _card(operation, form)


def _typed_names(operation: Operation, form: Form) -> list[str]:
    changes = approval.to_confirm(operation)
    for change in changes:
        if form.values.get(f"name_{change.id}", "").strip() != change.name:
            raise Invalid(**{f"name_{change.id}": _("Type “%(name)s” to confirm.", name=change.name)})
    return [change.name for change in changes]


def _after(operation: Operation, form: Form) -> Response:
    if is_htmx() or form.status != 200:
        return _card(operation, form)
    return go_to(url_for(".show", operation_id=operation.id))


def _card(operation: Operation, form: Form) -> Response:
    viewer, summary = visibility.viewer_of(operation, Viewers(user())), Summary(operation)
    return form.render(
        "operations/_card.html" if is_htmx() else "operations/show.html",
        operation=operation,
        stage=service.stage(operation.version, operation.status, operation.apply_now_from),
        is_busy=operation.status in BUSY,
        may_act=_may_act(operation),
        needs_override=approval.needs_override(user(), operation),
        to_confirm=approval.to_confirm(operation),
        would_become_planner=operation.cluster.second_approver and user().id not in operation.planner_ids,
        viewer=viewer,
        notes=visibility.notes_of(summary, viewer),
        repo_diff=visibility.repo_diff(operation, viewer),
        summary=summary,
        chain_of=visibility.chain,
        files_of=diffs.files_of,
    )


def _may_act(operation: Operation) -> bool:
    try:
        service.require_write(user(), operation)
    except Forbidden:
        return False
    return True

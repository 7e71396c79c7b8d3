"""The card, and the lists of operations."""

from datetime import timedelta

from flask import Blueprint, Response, flash, g, make_response, render_template, request, url_for
from flask_babel import format_timedelta
from flask_babel import gettext as _
from markupsafe import Markup, escape

from app.accounts.models import Role
from app.grants.viewers import Viewers
from app.operations import diffs, durations, listing, rollouts, service, temporary, visibility
from app.operations.apply import approval
from app.operations.forms import Approval, Extension, Override, PlaceChoice, Replan
from app.operations.lifecycle import BUSY
from app.operations.models import Operation
from app.operations.plan import offers, planning, repo_only, reverts, splitting
from app.operations.proposals import pull_requests
from app.operations.summary import Summary, ending_of
from app.operations.wording import say
from app.platform.db import now, session
from app.platform.errors import Forbidden, Invalid
from app.web import forms
from app.web.access import allow, is_htmx, user
from app.web.forms import Form, go_to

bp = Blueprint("operations", __name__, url_prefix="/operations")
bp.add_app_template_filter(visibility.say, "said")
bp.add_app_template_filter(Summary, "summary")
bp.add_app_template_filter(ending_of, "ending")

SHOW_ROLLOUT_FOR, FOLLOW_ROLLOUT_FOR = timedelta(days=1), timedelta(minutes=30)  # after the approval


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
    value = (form.values.get(box) or None) if box == "for" else box in form.values
    with form:
        planning.replan(user(), operation, Replan.parse({box: value} if box else {}))
    return _after(operation, form)


@bp.post("/<int:operation_id>/changes/<int:change_id>/take-out")
@allow(Role.OPERATOR)
def take_out(operation_id: int, change_id: int) -> Response:
    operation, form = service.get(operation_id, user()), Form()
    with form:
        planning.take_out(user(), operation, change_id)
    return _after(operation, form)


@bp.post("/<int:operation_id>/also")
@allow(Role.OPERATOR)
def add_also(operation_id: int) -> Response:
    operation, form = service.get(operation_id, user()), Form()
    with form:
        offers.add_also(user(), operation)
    return _after(operation, form)


@bp.post("/<int:operation_id>/changes/<int:change_id>/place")
@allow(Role.OPERATOR)
def choose_place(operation_id: int, change_id: int) -> Response:
    operation, form = service.get(operation_id, user()), Form()
    with form:
        offers.choose_place(user(), operation, change_id, form.parse(PlaceChoice).place)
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


@bp.post("/<int:operation_id>/time-limit")
@allow(Role.OPERATOR)
def set_time_limit(operation_id: int) -> Response:
    operation, form = service.get(operation_id, user()), Form()
    with form:
        if "permanent" in form.values:
            temporary.make_permanent(user(), operation, form.parse(Override))
        else:
            temporary.extend(user(), operation, form.parse(Extension))
    return _after(operation, form)


@bp.get("/<int:operation_id>/rollout")
@allow(Role.SUPPORT)
def rollout(operation_id: int) -> str:
    operation = service.get(operation_id, user())
    found = rollouts.of_operation(user(), operation)
    is_stuck = any(each.state is rollouts.Progress.STUCK for each in found)
    return render_template(
        "operations/_rollout.html",
        operation=operation,
        rollouts=found,
        polls=_was_approved_within(operation, FOLLOW_ROLLOUT_FOR),  # a pod that is ready now may crash in a minute
        may_revert=is_stuck and _may_act(operation) and Summary(operation).can_revert,
        say=say,
    )


@bp.app_template_global()
def may_open(operation: Operation | int | str) -> bool:
    """Return whether the user's grants reach a card, given as itself or by number, so that no link is refused."""
    found = operation if isinstance(operation, Operation) else session.get(Operation, int(operation))
    if found is None:
        return False
    viewers: Viewers = g.setdefault("card_viewers", Viewers(user()))
    return all(viewers.of(found.cluster, found.repo_id).may_read(change.namespace) for change in found.changes)


def _was_approved_within(operation: Operation, age: timedelta) -> bool:
    return operation.approved_at is not None and now() - operation.approved_at < age


def _duration_choices(operation: Operation) -> list[tuple[str, str]]:
    """Return the usual lengths of time and the plan's own, each as it is sent and as it is shown."""
    own = [operation.time_limit.seconds] if operation.time_limit else []
    usual = {
        durations.to_seconds(text): format_timedelta(timedelta(seconds=durations.to_seconds(text)), threshold=1)
        for text in ("1h", "4h", "12h", "1d", "3d", "7d")
    }
    return [(durations.to_text(each), usual.get(each, durations.to_text(each))) for each in sorted({*usual, *own})]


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
        also=offers.also(operation, viewer),
        places_for=offers.places,
        chain_of=visibility.chain,
        files_of=diffs.files_of,
        duration=durations.to_text(operation.time_limit.seconds) if operation.time_limit else "",
        duration_choices=_duration_choices(operation),
        shows_rollout=_was_approved_within(operation, SHOW_ROLLOUT_FOR) and rollouts.workloads_of(operation),
    )


def _may_act(operation: Operation) -> bool:
    try:
        service.require_write(user(), operation)
    except Forbidden:
        return False
    return operation.cluster.removed_at is None or operation.can_replan  # a plan can still be discarded

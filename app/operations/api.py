"""The JSON API of operations."""

from datetime import datetime
from typing import Any

from pydantic import Field

from app.accounts.models import Role
from app.clusters import service as clusters
from app.engine import report
from app.engine.reflection import State
from app.grants.viewers import Viewer, Viewers
from app.operations import listing, service, temporary, visibility, waiting
from app.operations.apply import approval
from app.operations.forms import (
    Approval,
    Extension,
    MoreChanges,
    NewOperation,
    Override,
    PlaceChoice,
    Replan,
    WaitQuery,
)
from app.operations.lifecycle import BUSY, Status
from app.operations.models import Operation, PlannedChange, Purpose, Result
from app.operations.plan import offers, planning, repo_only, reverts, splitting
from app.operations.proposals import pull_requests
from app.operations.summary import Summary
from app.operations.wording import say
from app.web.access import allow, user
from app.web.api import Listing, Reply, api_blueprint, json_route

bp = api_blueprint("operations")


class PullRequestReply(Reply):
    number: int
    url: str
    state: str | None


class ReflectionReply(Reply):
    state: State
    reason: str | None
    message: str
    diff: str
    files: list[str]
    objects: list[dict[str, Any]]
    notes: list[dict[str, Any]]
    repo: int | None
    branch: str | None
    commit: str | None
    forecast: bool
    pull_request: PullRequestReply | None
    pull_request_url: str | None
    proposal_in_conflict: bool
    proposal_problems: list[str]


class FollowUpReply(Reply):
    kind: str
    operation: int | None
    message: str


class TemporaryReply(Reply):
    seconds: int
    until: datetime | None  # null before the apply, and once it is reverted
    revert: int | None


class PlaceReply(Reply):
    id: str
    name: str
    files: list[str]


class AlsoReply(Reply):
    verb: str
    kind: str
    namespace: str
    name: str
    fields: list[str]


class ChangeReply(Reply):
    id: int
    verb: str
    api_version: str = Field(serialization_alias="apiVersion")
    kind: str
    namespace: str
    name: str
    fields: list[str]
    diff: str
    error: str | None
    result: Result | None
    takes_typed_name: bool
    places: list[PlaceReply]


class OperationSummary(Reply):
    id: int
    cluster: int
    purpose: Purpose
    origin: int | None
    status: Status
    title: str
    reason: str
    error: str | None
    planned_by: str
    planned_at: datetime
    approved_by: str | None
    approved_at: datetime | None
    digest: str | None
    apply_now_digest: str | None
    reflect: bool | None
    reflect_origin: str | None
    remove_overlay: bool
    reflection: ReflectionReply | None
    planners: list[str]
    override_reason: str | None
    missing_from_repo: bool
    follow_ups: list[FollowUpReply]
    temporary: TemporaryReply | None


class OperationReply(OperationSummary):
    changes: list[ChangeReply]
    needs_override: bool
    also: list[AlsoReply]


@bp.get("/operations")
@allow(Role.SUPPORT)
@json_route()
def list_operations(query: listing.OperationQuery) -> Listing[OperationSummary]:
    page, viewers = listing.page(user(), query), Viewers(user())
    pairs = [(operation, visibility.viewer_of(operation, viewers)) for operation in page.items]
    listing.load_diffs([operation for operation, viewer in pairs if not viewer.sees_whole_repo])
    return Listing(items=[OperationSummary(**_summary(*pair)) for pair in pairs], next=page.next)


@bp.post("/operations")
@allow(Role.OPERATOR)
@json_route(201)
def plan(body: NewOperation) -> OperationReply:
    """Plans the changes. Poll the operation until it has a digest."""
    operation = planning.new_operation(user(), clusters.get(body.cluster, user()))
    operation.reflect_choice = body.reflect
    planning.set_duration(operation, body.seconds)
    return reply(planning.add(user(), operation, body))


@bp.get("/operations/<int:operation_id>")
@allow(Role.SUPPORT)
@json_route()
def show(operation_id: int, query: WaitQuery) -> OperationReply:
    """Returns an operation. With `wait`, the answer is held while it is busy, for at most that many seconds."""
    operation = service.get(operation_id, user())
    if query.wait and operation.status in BUSY:
        waiting.while_busy(operation_id, query.wait)
        operation = service.get(operation_id, user())
    return reply(operation)


@bp.patch("/operations/<int:operation_id>")
@allow(Role.OPERATOR)
@json_route()
def replan(operation_id: int, body: Replan) -> OperationReply:
    """Plans again, which ends the old digests."""
    return reply(planning.replan(user(), service.get(operation_id, user()), body))


@bp.post("/operations/<int:operation_id>/changes")
@allow(Role.OPERATOR)
@json_route()
def add_changes(operation_id: int, body: MoreChanges) -> OperationReply:
    return reply(planning.add(user(), service.get(operation_id, user()), body))


@bp.post("/operations/<int:operation_id>/also")
@allow(Role.OPERATOR)
@json_route()
def add_also(operation_id: int) -> OperationReply:
    """Adds the changes listed under `also`, with which the plan can edit a shared input."""
    return reply(offers.add_also(user(), service.get(operation_id, user())))


@bp.put("/operations/<int:operation_id>/changes/<int:change_id>/place")
@allow(Role.OPERATOR)
@json_route()
def choose_place(operation_id: int, change_id: int, body: PlaceChoice) -> OperationReply:
    """Plans again, with a new object in one of its `places`."""
    return reply(offers.choose_place(user(), service.get(operation_id, user()), change_id, body.place))


@bp.delete("/operations/<int:operation_id>/changes/<int:change_id>")
@allow(Role.OPERATOR)
@json_route()
def take_out_change(operation_id: int, change_id: int) -> OperationReply:
    return reply(planning.take_out(user(), service.get(operation_id, user()), change_id))


@bp.post("/operations/<int:operation_id>/approve")
@allow(Role.OPERATOR)
@json_route()
def approve(operation_id: int, body: Approval) -> OperationReply:
    """Applies at once. The commit follows: poll until the status is no longer `reflecting`."""
    operation = service.get(operation_id, user())
    approval.approve(user(), operation, body)
    return reply(operation)


@bp.post("/operations/<int:operation_id>/discard")
@allow(Role.OPERATOR)
@json_route()
def discard(operation_id: int) -> OperationReply:
    operation = service.get(operation_id, user())
    service.discard(user(), operation)
    return reply(operation)


@bp.post("/operations/<int:operation_id>/split")
@allow(Role.OPERATOR)
@json_route(201)
def split(operation_id: int) -> Listing[OperationReply]:
    """Splits a plan that was declined as `several_repos`. Returns one plan for each repo, this one first."""
    operation = service.get(operation_id, user())
    return Listing(items=[reply(each) for each in (operation, *splitting.split(user(), operation))])


@bp.post("/operations/<int:operation_id>/retry")
@allow(Role.OPERATOR)
@json_route(201)
def retry(operation_id: int) -> OperationReply:
    """Plans the commit again, as a new operation that applies nothing. A proposal in conflict is withdrawn."""
    return reply(repo_only.retry(user(), service.get(operation_id, user())))


@bp.post("/operations/<int:operation_id>/pull-request")
@allow(Role.OPERATOR)
@json_route(202)
def ask_provider(operation_id: int) -> OperationReply:
    """Has a job open or update the proposal's pull request now. It never opens a second one."""
    operation = service.get(operation_id, user())
    pull_requests.try_again(user(), operation)
    return reply(operation)


@bp.post("/operations/<int:operation_id>/revert")
@allow(Role.OPERATOR)
@json_route(201)
def revert(operation_id: int) -> OperationReply:
    """Plans a new operation whose changes undo the applied ones."""
    return reply(reverts.revert(user(), service.get(operation_id, user())))


@bp.put("/operations/<int:operation_id>/temporary")
@allow(Role.OPERATOR)
@json_route()
def extend(operation_id: int, body: Extension) -> OperationReply:
    """Lets an applied temporary change last for this long from now, and discards the revert that Yeke planned."""
    operation = service.get(operation_id, user())
    temporary.extend(user(), operation, body)
    return reply(operation)


@bp.delete("/operations/<int:operation_id>/temporary")
@allow(Role.OPERATOR)
@json_route()
def make_permanent(operation_id: int, query: Override) -> OperationReply:
    """Makes an applied temporary change permanent, and discards the revert that Yeke planned."""
    operation = service.get(operation_id, user())
    temporary.make_permanent(user(), operation, query)
    return reply(operation)


def reply(operation: Operation) -> OperationReply:
    viewer = visibility.viewer_of(operation, Viewers(user()))
    to_confirm = approval.to_confirm(operation)
    return OperationReply(
        **_summary(operation, viewer),
        changes=[_change(change, viewer, change in to_confirm) for change in operation.changes],
        needs_override=approval.needs_override(user(), operation),
        also=[AlsoReply.model_validate(each, from_attributes=True) for each in offers.also(operation, viewer)],
    )


def _summary(operation: Operation, viewer: Viewer) -> dict[str, Any]:
    same_name = ("id", "purpose", "status", "reason", "planned_at", "approved_at", "remove_overlay")
    approvable, summary, apply = operation.status is Status.PLANNED, Summary(operation), operation.apply
    limit = operation.time_limit
    problem = operation.problem or (operation.write.delay if operation.write else None)
    return {name: getattr(operation, name) for name in same_name} | {
        "cluster": operation.cluster_id,
        "origin": operation.origin_id,
        "title": visibility.say(operation.title, viewer),
        "error": problem and visibility.say(problem, viewer),
        "planned_by": operation.creator.username,
        "approved_by": operation.approver and operation.approver.username,
        "digest": operation.digest if approvable else apply and apply.digest,
        "apply_now_digest": operation.apply_now_digest if operation.offers_apply_now else None,
        "reflect": operation.reflect,
        "reflect_origin": None if operation.reflect is None else operation.reflect_origin,
        "reflection": _reflection(summary, viewer),
        "planners": [planner.username for planner in summary.planners],
        "override_reason": apply and apply.override_reason,
        "missing_from_repo": bool(summary.missing),
        "temporary": limit and TemporaryReply(seconds=limit.seconds, until=limit.ends_at, revert=limit.revert_id),
        "follow_ups": [
            FollowUpReply(kind=each.kind, operation=each.operation, message=visibility.say(each.said, viewer))
            for each in summary.follow_ups
        ],
    }


def _reflection(summary: Summary, viewer: Viewer) -> ReflectionReply | None:
    if (shown := visibility.reflection(summary, viewer)) is None:
        return None
    operation, fields = summary.operation, report.as_json(shown, say)
    if said := [each.said for each in summary.follow_ups] if summary.ending else list(filter(None, [summary.reason])):
        fields["message"] = " ".join(visibility.say(each, viewer) for each in said)
    return ReflectionReply(
        **fields,
        repo=operation.named_repo_id,
        branch=operation.branch,
        commit=operation.commit,
        forecast=operation.outcome is None,
        pull_request=_pull_request(summary),
        pull_request_url=summary.pull_request_url,
        proposal_in_conflict=operation.is_in_conflict,
        proposal_problems=[visibility.say(each, viewer) for each in summary.proposal_problems],
    )


def _pull_request(summary: Summary) -> PullRequestReply | None:
    proposal = summary.operation.proposal
    if proposal and (number := proposal.pull_request_number) and (url := proposal.pull_request_url):
        return PullRequestReply(number=number, url=url, state=summary.pull_request_state)
    return None


def _change(change: PlannedChange, viewer: Viewer, takes_typed_name: bool) -> ChangeReply:
    same_name = ("id", "verb", "api_version", "kind", "namespace", "name", "diff", "result")
    places = offers.places(change.operation, change, viewer)
    return ChangeReply(
        **{name: getattr(change, name) for name in same_name},
        fields=[path for path in change.paths if path],
        places=[PlaceReply.model_validate(each, from_attributes=True) for each in places],
        error=change.problem and visibility.say(change.problem, viewer),
        takes_typed_name=takes_typed_name,
    )

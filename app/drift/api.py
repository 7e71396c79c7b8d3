from datetime import datetime
from typing import Any

from app.accounts.models import Role
from app.clusters import service as clusters
from app.drift import reports, service
from app.drift.forms import Acknowledging, Adoption
from app.drift.items import DifferingField, Item
from app.drift.models import Acknowledgement
from app.drift.wording import say
from app.kube import show_path
from app.operations import api as operations
from app.web.access import allow, user
from app.web.api import Reply, api_blueprint, json_route

bp = api_blueprint("drift")


class ValueReply(Reply):
    field: str
    repo: Any
    live: Any
    manager: str | None
    changed_at: datetime | None


class ItemReply(Reply):
    group: str
    kind: str
    namespace: str
    name: str
    repo: str | None
    situation: str
    fields: list[str]
    values: list[ValueReply]
    operation: int | None
    undone: bool
    shown: str  # send it back with all of `fields`, to be refused if their values have changed since


class AcknowledgementReply(Reply):
    id: int
    group: str
    kind: str
    namespace: str
    name: str
    field: str  # empty for the whole object
    value: Any
    reason: str
    by: str
    at: datetime


class GapReply(Reply):
    namespace: str | None
    message: str


class DriftReply(Reply):
    status: reports.Status
    error: str | None
    read_at: datetime | None
    compared: int | None
    items: list[ItemReply]
    acknowledged: list[AcknowledgementReply]
    could_not_read: list[GapReply]
    next: None = None


@bp.get("/clusters/<int:cluster_id>/drift")
@allow(Role.SUPPORT)
@json_route()
def show(cluster_id: int) -> DriftReply:
    """The last read, and every operation that has not reached the repo. `could_not_read` may hide more."""
    return _reply(cluster_id)


@bp.post("/clusters/<int:cluster_id>/drift")
@allow(Role.OPERATOR)
@json_route(202)
def read(cluster_id: int) -> DriftReply:
    """Starts a read. Poll until the status is no longer `running`."""
    service.start_read(clusters.get(cluster_id, user()))
    return _reply(cluster_id)


@bp.post("/clusters/<int:cluster_id>/drift/adopt")
@allow(Role.OPERATOR)
@json_route(201)
def adopt(cluster_id: int, body: Adoption) -> operations.OperationReply:
    """Plans an operation that applies nothing, and writes the live values to the repo."""
    return operations.reply(service.adopt(user(), clusters.get(cluster_id, user()), body))


@bp.post("/clusters/<int:cluster_id>/drift/acknowledge")
@allow(Role.OPERATOR)
@json_route()
def acknowledge(cluster_id: int, body: Acknowledging) -> DriftReply:
    """Hides differences for as long as their live values stay the same."""
    service.acknowledge(user(), clusters.get(cluster_id, user()), body)
    return _reply(cluster_id)


@bp.delete("/clusters/<int:cluster_id>/drift/acknowledgements/<int:acknowledgement_id>")
@allow(Role.OPERATOR)
@json_route()
def withdraw(cluster_id: int, acknowledgement_id: int) -> DriftReply:
    """Shows the acknowledged difference again."""
    service.withdraw(user(), clusters.get(cluster_id, user()), acknowledgement_id)
    return _reply(cluster_id)


def _reply(cluster_id: int) -> DriftReply:
    report = reports.of(user(), clusters.get(cluster_id, user()))
    return DriftReply(
        status=report.status,
        error=report.problem and say(report.problem),
        read_at=report.read_at,
        compared=report.compared,
        items=[_item(item) for item in reports.with_objects(report.items)],
        acknowledged=[_acknowledgement(each) for each in report.acknowledged],
        could_not_read=[GapReply(namespace=namespace, message=say(why)) for namespace, why in report.gaps],
    )


def _item(item: Item) -> ItemReply:
    return ItemReply(
        **item.identity._asdict(),
        repo=item.repo,
        situation=item.situation,
        fields=[name for name in item.names if name],
        values=[_value(field) for field in item.fields if field.path],
        operation=item.change.operation_id if item.change else None,
        undone=item.is_undone,
        shown=item.fingerprint(item.names),
    )


def _value(field: DifferingField) -> ValueReply:
    return ValueReply(
        field=field.name, repo=field.declared, live=field.live, manager=field.manager, changed_at=field.changed_at
    )


def _acknowledgement(one: Acknowledgement) -> AcknowledgementReply:
    about = {"id": one.id, **one.identity._asdict(), "field": show_path(one.path), "value": one.value}
    return AcknowledgementReply(**about, reason=one.reason, by=one.user.username, at=one.at)

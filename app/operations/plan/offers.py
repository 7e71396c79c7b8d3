"""Acts on what the forecast offers: further changes for a shared input, places for new objects, and lists' order."""

from collections.abc import Mapping
from dataclasses import replace

from flask_babel import gettext as _

from app.accounts.models import User
from app.engine.reflection import Consequence, Home, Reflection, Row
from app.grants.viewers import Viewer, Viewers
from app.kube import FieldChange, FieldPath, Key, Obj, applied, value_at
from app.operations import diffs, visibility
from app.operations.forms import MoreChanges, Replan
from app.operations.lifecycle import Status
from app.operations.models import Operation, PlannedChange, is_tracked
from app.operations.plan import planning
from app.platform.errors import Conflict, Invalid


def also(operation: Operation, viewer: Viewer) -> list[Consequence]:
    """Return the changes that would let the plan edit a shared input. None unless the viewer may see them all."""
    found = {repr(each.request): each for row in _rows(operation) for each in row.also}.values()
    is_open = all(viewer.may_read(each.namespace) and is_tracked(operation.cluster, each.identity) for each in found)
    return list(found) if is_open and operation.applies else []


def add_also(actor: User, operation: Operation) -> Operation:
    viewer = visibility.viewer_of(operation, Viewers(actor))
    if not (requests := [each.request for each in also(operation, viewer)]):
        raise Conflict(_("This plan has no further changes to offer. Load it again."))
    return planning.add(actor, operation, MoreChanges.parse({"changes": requests}), keep_refused=False)


def places(operation: Operation, change: PlannedChange, viewer: Viewer) -> list[Home]:
    """Return the proved places for a new object. Those of other namespaces may lie outside the viewer's grant."""
    rows = (row for its, row in zip(operation.changes, _rows(operation), strict=False) if its is change)
    return [home for row in rows for home in row.places if home.serves_the_namespace or viewer.sees_whole_repo]


def choose_place(actor: User, operation: Operation, change_id: int, place: str) -> Operation:
    viewer = visibility.viewer_of(operation, Viewers(actor))
    change = next((change for change in operation.changes if change.id == change_id), None)
    if change is None or place not in [home.id for home in places(operation, change, viewer)]:
        raise Invalid(_("This is not one of the places that the plan offers. Load it again."))
    return planning.replan(actor, operation, Replan(), places={change_id: place})


def take_the_repos_order(operation: Operation, forecast: Reflection) -> None:
    """Put new list items where the repo will, since another order would make the next reconcile restart the pods.

    The proof has shown that the order has no meaning, so this is still the change that was dry-run.
    """
    for change in operation.changes if operation.applies else ():
        orders = forecast.orders.get(change.identity, {})
        if change.after and (after := _ordered(change.after, change, orders)) != change.after:
            change.expected = change.expected and _ordered(change.expected, change, orders)
            change.after = after
            change.diff = diffs.of_change(change)


def _ordered(obj: Obj, change: PlannedChange, orders: Mapping[FieldPath, list[Key]]) -> Obj:
    for field in change.for_engine().fields:
        key, order = field.path[-1], orders.get(field.path[:-1], [])
        if isinstance(key, Key) and key in order and field.replaces is None and (item := value_at(obj, field.path)):
            put_back = replace(field, new=item, followers=tuple(order[order.index(key) + 1 :]))
            obj = applied(obj, [FieldChange(field.path, item, field.old), put_back])
    return obj


def _rows(operation: Operation) -> list[Row]:
    is_open = operation.status in (Status.PLANNED, Status.INVALID) and operation.forecast
    return operation.forecast.rows if is_open and operation.forecast else []

"""Limits the trail to what one user may read. It is done in SQL, so that a search cannot find what a page hides."""

from typing import Any

from sqlalchemy import ColumnElement, case, false, func, literal_column, or_, select, true
from sqlalchemy.orm import aliased

from app.accounts.logins import UNKNOWN_USER
from app.accounts.models import Role, User
from app.clusters import grants
from app.clusters.models import Cluster
from app.operations import listing
from app.operations.models import Operation
from app.platform.audit import Event
from app.platform.columns import Json

Reach = dict[Cluster, list[str] | None]

_PLANNING = ("operation.planned", "operation.replanned", "operation.forecast")


def events_for(user: User) -> type[Event]:
    """Return a stand-in for `Event` to select from."""
    columns: dict[str, Any] = {column.name: column for column in Event.__table__.columns}
    columns["subject"] = _subject()
    is_readable: ColumnElement[bool] = true()
    if user.role is Role.OPERATOR:
        reach = grants.reach(user)
        of_operation = select(Operation.id).where(Operation.id == Event.operation, listing.readable_by(user)).exists()
        is_readable = of_operation | ((Event.actor == user.username) & _own_business(user, reach))
        columns["details"] = _details(reach)
    shown = select(*(column.label(name) for name, column in columns.items())).where(is_readable)
    return aliased(Event, shown.subquery(), adapt_on_names=True)


def _subject() -> ColumnElement[str]:
    """Return the subject column, masked for failed logins.

    Older entries hold whatever was typed as a failed login's username, which may be a password.
    """
    is_typed_text = (Event.action == "login.failed") & Event.subject.not_in(select(User.username))
    return case((is_typed_text, UNKNOWN_USER), else_=Event.subject)


def _own_business(user: User, reach: Reach) -> ColumnElement[bool]:
    """Return the condition for the events about the user's own account, or about drift within their grants.

    That is not all that they ever did, since they may have had a wider grant or another role then.
    """
    is_about_account = or_(*(Event.action.startswith(part) for part in ("login.", "token.", "user.")))
    places = ((Event.subject == cluster.name) & _names_object_in(names) for cluster, names in reach.items())
    is_granted_drift = Event.action.startswith("drift.") & or_(false(), *places)
    return (is_about_account & (Event.subject == user.username)) | is_granted_drift


def _names_object_in(namespaces: list[str] | None) -> ColumnElement[bool]:
    named = Event.details["object"].as_string()
    return true() if namespaces is None else or_(false(), *(named.contains(f" {name}/") for name in namespaces))


def _details(reach: Reach) -> ColumnElement[Any]:
    """Return the details column, masked where it may name other namespaces.

    A plan that was replaced may have held changes in other namespaces, which were taken out since.
    """
    narrowed = [cluster.id for cluster, namespaces in reach.items() if namespaces is not None]
    later = aliased(Event)
    replanned = select(later.id).join(Operation, Operation.id == later.operation)
    replanned = replanned.where(later.operation == Event.operation, later.id > Event.id)
    replanned = replanned.where(later.action == "operation.replanned", Operation.cluster_id.in_(narrowed))
    kept = case((~(Event.action.in_(_PLANNING) & replanned.exists()), Event.details))
    return func.coalesce(kept, literal_column("'{}'"), type_=Json)

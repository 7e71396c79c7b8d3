"""Searches the trail a page at a time, or exports all that a search finds."""

import csv
import io
import json
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from flask_babel import gettext as _
from pydantic import Field, field_validator
from sqlalchemy import ColumnElement, Select, and_, func, or_, select

from app.accounts.models import User
from app.audit import visibility
from app.audit.matching import contains, in_changed_line, words_of
from app.messages import Message
from app.operations import listing
from app.operations.models import Operation, PlannedChange
from app.platform import paging
from app.platform.audit import Event
from app.platform.db import session
from app.platform.inputs import Id, Line

COLUMNS = ("id", "at", "actor", "action", "subject", "operation", "details")


Day = Annotated[date, Field(ge=date(1970, 1, 1), le=date(9998, 12, 31))]


class EventQuery(paging.PageQuery):
    operation: Id | None = None
    actor: Line | None = Field(default=None, description="A username, words of a person's name, or Yeke.")
    action: Line | None = Field(default=None, description="A whole name, or the part before its dot.")
    text: Line | None = Field(default=None, description="Words, each of which is in the event or its operation.")
    since: Day | None = Field(default=None, description="The first day.")
    until: Day | None = Field(default=None, description="The last day.")
    zone: Line = Field(default="UTC", description="The time zone of those days, such as Europe/Istanbul.")

    @field_validator("zone")
    @classmethod
    def _known_zone(cls, zone: str) -> str:
        try:
            ZoneInfo(zone)
        except (LookupError, ValueError, OSError):
            raise ValueError(_("Name a time zone such as Europe/Istanbul.")) from None
        return zone

    def start_of(self, day: date) -> datetime:
        return datetime.combine(day, time(), ZoneInfo(self.zone))


class ExportQuery(EventQuery):
    format: Literal["csv", "jsonl"] = "csv"


def page(user: User, query: EventQuery) -> paging.Page[Event]:
    shown = visibility.events_for(user)
    return paging.page(_matching(user, shown, query), shown.id, query)


def _matching(user: User, shown: type[Event], query: EventQuery) -> Select[Event]:
    events = select(shown).execution_options(populate_existing=True)
    if query.operation:
        events = events.filter_by(operation=query.operation)
    if query.actor:
        events = events.where(_done_by(shown, query.actor))
    if query.action:
        named = [action for action in _actions() if f"{action}.".startswith(f"{query.action}.")]
        events = events.where(shown.action.in_(named))
    if query.since:
        events = events.where(shown.at >= query.start_of(query.since))
    if query.until:
        events = events.where(shown.at < query.start_of(query.until + timedelta(days=1)))
    for word in words_of(query.text) if query.text else ():
        in_event = contains(shown.subject, word) | contains(shown.details, word)
        in_operation = shown.operation.in_(_operations_with(user, word))
        events = events.where(in_event | _actor_named(shown, [word]) | in_operation)
    return events


def _done_by(shown: type[Event], who: str) -> ColumnElement[bool]:
    is_username = session.scalar(select(User.id).filter_by(username=who.lower())) is not None
    return shown.actor == who.lower() if is_username else _actor_named(shown, words_of(who))


def _actor_named(shown: type[Event], words: list[str]) -> ColumnElement[bool]:
    """Return the condition that the actor's name or username holds the words. Events without one are Yeke's."""
    people = select(User.username).where(*(contains(User.name + " " + User.username, word) for word in words))
    by_yeke = [and_(shown.actor.is_(None), shown.action != "login.failed")]
    return or_(shown.actor.in_(people), *(by_yeke if [word.lower() for word in words] == ["yeke"] else []))


def _operations_with(user: User, word: str) -> Select[int]:
    """Select the operations that have the word in an object's identity, a changed line or their reason."""
    identity = PlannedChange.kind + " " + PlannedChange.namespace + " " + PlannedChange.name
    changes = select(PlannedChange.operation_id).where(
        contains(identity, word) | in_changed_line(PlannedChange.diff, word)
    )
    return select(Operation.id).where(
        Operation.id.in_(changes) | contains(Operation.reason, word), listing.readable_by(user)
    )


def names_of_actors(events: list[Event]) -> dict[str, str]:
    people = select(User.username, User.name).where(User.username.in_({event.actor for event in events}))
    return dict(session.execute(people).all())


def titles_of_operations(user: User, events: list[Event]) -> dict[int, Message]:
    named = Operation.id.in_({event.operation for event in events})
    titles = select(Operation.id, Operation.title).where(named, listing.readable_by(user))
    return dict(session.execute(titles).all())


def _actions() -> list[str]:
    """Return the distinct actions in the trail, by hopping along the index: DISTINCT would read every row."""
    found = select(func.min(Event.action).label("action")).cte(recursive=True)
    following = select(func.min(Event.action)).where(Event.action > found.c.action).scalar_subquery()
    found = found.union_all(select(following).where(found.c.action.is_not(None)))
    return [action for action in session.scalars(select(found.c.action)) if action]


def export(user: User, query: ExportQuery) -> Iterator[str]:
    """Yield the lines of the export, oldest event first."""
    shown = visibility.events_for(user)
    events = session.scalars(_matching(user, shown, query).order_by(shown.id).execution_options(yield_per=500))
    rows = ({name: getattr(event, name) for name in COLUMNS} | {"at": event.at.isoformat()} for event in events)
    if query.format == "jsonl":
        yield from (json.dumps(row) + "\n" for row in rows)  # escaped, since some readers end a line at U+2028
    else:
        yield "\ufeff" + _csv_line(COLUMNS)  # without the mark, Excel misreads all but ASCII
        yield from (_csv_line(map(_cell, row.values())) for row in rows)


def _cell(value: object) -> str:
    """Return a value as a CSV cell that no spreadsheet takes for a formula."""
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else "" if value is None else str(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def _csv_line(cells: Any) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue()

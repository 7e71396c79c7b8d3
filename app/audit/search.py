"""Reading the trail: searching it a page at a time, or exporting all that a search finds."""

import csv
import io
import json
from collections.abc import Iterator
from typing import Any, Literal

from sqlalchemy import Select, String, cast, func, select

from app.accounts.models import User
from app.audit import visibility
from app.platform import paging
from app.platform.audit import Event
from app.platform.db import session
from app.platform.inputs import Id, Line

COLUMNS = ("id", "at", "actor", "action", "subject", "operation", "details")


class EventQuery(paging.PageQuery):
    operation: Id | None = None
    actor: Line | None = None
    action: Line | None = None  # a whole name, or the part before its dot
    text: Line | None = None


class ExportQuery(EventQuery):
    format: Literal["csv", "jsonl"] = "csv"


def page(user: User, query: EventQuery) -> paging.Page[Event]:
    shown = visibility.events_for(user)
    return paging.page(_matching(shown, query), shown.id, query)


def _matching(shown: type[Event], query: EventQuery) -> Select[Event]:
    events = select(shown).execution_options(populate_existing=True)
    if query.operation:
        events = events.filter_by(operation=query.operation)
    if query.actor:
        events = events.filter_by(actor=query.actor.lower())
    if query.action:
        named = [action for action in _actions() if f"{action}.".startswith(f"{query.action}.")]
        events = events.where(shown.action.in_(named))
    if query.text:
        as_stored = json.dumps(query.text)[1:-1]
        in_details = cast(shown.details, String).icontains(as_stored, autoescape=True)
        events = events.where(shown.subject.icontains(query.text, autoescape=True) | in_details)
    return events


def _actions() -> list[str]:
    """All that the trail holds. This hops along the index, where DISTINCT or a prefix would read every row."""
    found = select(func.min(Event.action).label("action")).cte(recursive=True)
    following = select(func.min(Event.action)).where(Event.action > found.c.action).scalar_subquery()
    found = found.union_all(select(following).where(found.c.action.is_not(None)))
    return [action for action in session.scalars(select(found.c.action)) if action]


def export(user: User, query: ExportQuery) -> Iterator[str]:
    """Oldest first, a line at a time."""
    shown = visibility.events_for(user)
    events = session.scalars(_matching(shown, query).order_by(shown.id).execution_options(yield_per=500))
    rows = ({name: getattr(event, name) for name in COLUMNS} | {"at": event.at.isoformat()} for event in events)
    if query.format == "jsonl":
        yield from (json.dumps(row) + "\n" for row in rows)  # escaped, since some readers end a line at U+2028
    else:
        yield "\ufeff" + _csv_line(COLUMNS)  # without the mark, Excel misreads all but ASCII
        yield from (_csv_line(map(_cell, row.values())) for row in rows)


def _cell(value: object) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else "" if value is None else str(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def _csv_line(cells: Any) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue()

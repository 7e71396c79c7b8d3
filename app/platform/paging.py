"""Pages through lists newest first from a cursor, so that a page costs the same however long the list is."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import Field
from sqlalchemy import Select
from sqlalchemy.orm import InstrumentedAttribute

from app.platform.db import session
from app.platform.inputs import Id, Input

T = TypeVar("T")


class PageQuery(Input):
    cursor: Id | None = None
    limit: int = Field(default=50, ge=1, le=500)


@dataclass
class Page(Generic[T]):
    items: list[T]
    next: str | None


def page(statement: Select[Any], key: InstrumentedAttribute[int], query: PageQuery) -> Page[Any]:
    if query.cursor is not None:
        statement = statement.where(key <= query.cursor)
    rows = list(session.scalars(statement.order_by(key.desc()).limit(query.limit + 1)))
    following = str(getattr(rows.pop(), key.key)) if len(rows) > query.limit else None
    return Page(rows, following)

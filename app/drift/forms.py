"""Which differences a person means."""

from typing import Annotated

from pydantic import Field

from app.operations.forms import Word
from app.platform.inputs import Id, Input, Line

MAX_CHOICES = 5000


class Choice(Input):
    group: Line | None = None  # needed only to tell two kinds of one name apart
    kind: Word
    namespace: Line | None = None
    name: Word
    fields: list[str] | None = None  # None: all that differ
    shown: Line | None = None  # a page's `Item.fingerprint` of those fields; refused if their values have changed


Choices = Annotated[list[Choice], Field(min_length=1, max_length=MAX_CHOICES)]


class Adoption(Input):
    items: Choices
    reason: Line = ""


class Acknowledging(Input):
    items: Choices
    reason: Word


class DriftQuery(Input):
    namespace: Line | None = None
    page: Id = 1

from pydantic import Field

from app.platform.inputs import Id, Input, Line
from app.platform.paging import PageQuery


class HandChangeQuery(PageQuery):
    kind: Line | None = None
    namespace: Line | None = None
    name: Line | None = None


class Keeping(Input):
    reason: Line = ""
    also: list[Id] = Field(default_factory=list, max_length=200)  # further changes to the same object

"""Where a setting is written: in a file of the repo, or in a field of an object that another source renders."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from app.engine.draft import Draft
from app.kube import ABSENT, Identity, show_path, value_at
from app.kube.paths import Inner


@dataclass(frozen=True)
class InFile:
    file: str
    path: Inner = ()
    document: int = 0

    def __str__(self) -> str:
        return self.file


@dataclass(frozen=True)
class InObject:
    source: str  # the id of the source that renders the object
    identity: Identity
    file: str  # that the object comes from
    in_scope: bool  # whether the source that renders it may be edited
    path: Inner = ()

    def __str__(self) -> str:
        return f"{show_path(self.path)} of {self.identity.kind} {self.identity.name}"


Place = InFile | InObject


@dataclass(frozen=True)
class Request:
    """Asks a stage to render `value` at `path` of one of its objects. For the whole object, None deletes it."""

    source: str
    identity: Identity
    path: Inner
    value: Any
    position: int | None = None  # of the stage; None is the last
    is_yaml_text: bool = False  # any text will do that holds the same data
    place: InObject | None = None


@dataclass(frozen=True)
class Field:
    """A value together with its place. Reading never fails: what is missing, or of another shape, is empty."""

    value: Any
    place: Place

    def __getitem__(self, step: str | int) -> "Field":
        return Field(value_at(self.value, (step,)), replace(self.place, path=(*self.place.path, step)))

    def __iter__(self) -> "Iterator[Field]":
        """Yields the items of a list."""
        return (self[at] for at in range(len(self.value) if isinstance(self.value, list) else 0))

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def text(self) -> str:
        if isinstance(self.value, bool):
            return str(self.value).lower()
        return "" if self.value is ABSENT or isinstance(self.value, dict | list | None) else str(self.value)

    @property
    def mapping(self) -> dict[str, Any]:
        return self.value if isinstance(self.value, dict) else {}


def put(draft: Draft, place: Place, value: Any, *, is_yaml_text: bool = False) -> list[Request]:
    """Sets the value in a file, or else returns the request for it."""
    if isinstance(place, InObject):
        return [Request(place.source, place.identity, place.path, value, None, is_yaml_text, place)]
    draft.set(place.file, place.document, place.path, value)
    return []

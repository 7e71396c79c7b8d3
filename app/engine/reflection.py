"""What the engine answers: a state, a row for each object, notes, and the edits that it proved."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from app.kube import FieldPath, Identity, Key
from app.messages import Message


class State(StrEnum):
    REFLECTED = "reflected"
    NO_COUNTERPART = "no_counterpart"
    WRITE_FAILED = "write_failed"
    NOT_APPLICABLE = "not_applicable"


@dataclass(frozen=True)
class Consequence:
    """A change to a live object that an edit amounts to."""

    group: str
    kind: str
    namespace: str
    name: str
    verb: str
    fields: list[str]
    request: dict[str, Any]  # as the portal's API takes a change; it holds no Secret value

    @property
    def identity(self) -> Identity:
        return Identity(self.group, self.kind, self.namespace, self.name)


@dataclass(frozen=True)
class Home:
    """A source that is proved to take a new object."""

    id: str
    name: str
    files: list[str]  # that it would take
    serves_the_namespace: bool
    is_chosen: bool


@dataclass
class Row:
    group: str
    kind: str
    namespace: str  # empty for a cluster-scoped object
    name: str
    verb: str
    state: State
    reason: Message | None = None
    inputs: list[Message] = field(default_factory=list)  # where the edit goes, such as an `images` entry
    # What the repo rendered before the edit, for each changed field (None where absent), masked. For a deletion the
    # key is "" and the value a hash of the object. A redo on a newer head compares these with the approved ones.
    replaced: dict[str, Any] = field(default_factory=dict)
    chain: list[str] = field(default_factory=list)  # the sources that lead to the object, and last the edited files
    also: list[Consequence] = field(default_factory=list)  # with these in the plan, the shared input could be edited
    places: list[Home] = field(default_factory=list)  # for a new object, where there is a choice

    @property
    def identity(self) -> Identity:
        return Identity(self.group, self.kind, self.namespace, self.name)


@dataclass
class Reflection:
    state: State
    reason: Message | None = None
    rows: list[Row] = field(default_factory=list)  # one for each change, in the changes' order
    notes: list[Message] = field(default_factory=list)  # a note about a file has its path as the parameter `file`
    diff: str = ""  # unified, git's way, with Secret values masked
    files: list[str] = field(default_factory=list)
    mount: str = "."  # of the repo from whose top `diff`, `files` and `edits` name their paths
    # Unmasked, so never stored or shown. None removes a file.
    edits: dict[str, bytes | None] = field(default_factory=dict, repr=False)
    # For each object, the keys of the lists that gain an item, in the order that the repo will give. Never stored.
    orders: dict[Identity, dict[FieldPath, list[Key]]] = field(default_factory=dict, repr=False)

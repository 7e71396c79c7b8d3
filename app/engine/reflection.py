"""What the engine answers: a state, a row for each object, notes, and the edits that it proved."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from app.kube import Identity
from app.messages import Message


class State(StrEnum):
    REFLECTED = "reflected"
    NO_COUNTERPART = "no_counterpart"
    WRITE_FAILED = "write_failed"
    NOT_APPLICABLE = "not_applicable"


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

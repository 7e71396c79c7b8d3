"""One entry of the drift page: an object's differing fields, and the card that caused them, if one did."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

from app.drift.models import Difference, acknowledged_value
from app.hand_changes.models import HandChange
from app.kube import ABSENT, FieldPath, Identity, Obj, masked_pair, show_path, value_at
from app.kube.managers import Manager, Ownership
from app.operations.fields import covers
from app.operations.models import PlannedChange


@dataclass(frozen=True)
class DifferingField:
    path: FieldPath  # empty for the whole object
    declared: Any  # None where that side has none
    live: Any
    manager: str | None = None
    changed_at: datetime | None = None

    @property
    def name(self) -> str:
        return show_path(self.path)


@dataclass(eq=False)
class Item:
    identity: Identity
    names: list[str]  # of its fields; [""] for the whole object
    seen: Difference | None  # None where no read has looked since the operation
    change: PlannedChange | None = None
    by_hand: Sequence[HandChange] = ()  # what the watch saw of the object, newest first

    @property
    def is_undone(self) -> bool:
        return bool(self.seen and self.change and self.change.id in self.seen.undone)

    @property
    def repo(self) -> str | None:
        """The name of its repo, where the binding has several."""
        if self.seen and self.seen.repo:
            return self.seen.repo
        operation = self.change.operation if self.change else None
        binding = operation.cluster.binding if operation else None
        part = binding.part_in(operation.named_repo_id) if operation and binding and binding.other_repos else None
        return part.repo.name if part else None

    @property
    def situation(self) -> Literal["differs", "missing", "undeclared"]:
        declared, live = self.sides
        return "missing" if live is None else "undeclared" if declared is None else "differs"

    @cached_property
    def sides(self) -> tuple[Obj | None, Obj | None]:
        """The declared and the live object. Until a read, an operation's own record stands in for both."""
        if self.seen or not self.change:
            return (self.seen.declared, self.seen.live) if self.seen else (None, None)
        return masked_pair(self.change.before if _is_declared(self.change) else None, self.change.expected)

    @cached_property
    def fields(self) -> list[DifferingField]:
        if self.change and self.change.verb == "update":
            paths = [field.path for field in self.change.for_engine().fields]
        else:
            paths = self.seen.paths if self.seen and not self.change else [()]
        return [self._field(path) for path in paths if show_path(path) in self.names]

    def fingerprint(self, names: list[str]) -> str:
        """Return a hash of these fields' live values, as a page shows them."""
        values = [self._live_values.get(name) for name in names]
        return hashlib.sha256(json.dumps([self.situation, values], sort_keys=True).encode()).hexdigest()[:16]

    @cached_property
    def _live_values(self) -> dict[str, Any]:
        return {field.name: acknowledged_value(self.sides[1], field.path) for field in self.fields}

    def _field(self, path: FieldPath) -> DifferingField:
        declared, live = (_value(side, path) for side in self.sides)
        author, name = self._author(path), show_path(path)
        watched = (one for one in self.by_hand if not one.undone_at and any(_is_about(n, name) for n in one.names))
        if record := next(watched, None):
            return DifferingField(path, declared, live, record.tool, record.at)
        if author is None:
            return DifferingField(path, declared, live)
        return DifferingField(
            path, declared, live, author.name, datetime.fromisoformat(author.time) if author.time else None
        )

    def applied_value(self, path: FieldPath) -> Any:
        """What the operation set. Once it is undone, neither side holds that."""
        return _value(masked_pair(self.change.before, self.change.expected)[1], path) if self.change else None

    def _author(self, path: FieldPath) -> Manager | None:
        """The server keeps no record of who removed something."""
        if self.seen is None or self.seen.live is None:
            return None
        ownership = Ownership(self.seen.live)
        return next(iter(ownership.authors(path) if path else ownership.managers), None)


def _is_about(changed: str, differing: str) -> bool:
    """Return whether a changed path explains a differing one. A changed field does not explain a whole object."""
    return covers(changed, differing) or bool(differing and covers(differing, changed))


def _value(obj: Obj | None, path: FieldPath) -> Any:
    value = value_at(obj, path) if path else ABSENT
    return None if value is ABSENT else value


def _is_declared(change: PlannedChange) -> bool:
    outcome = change.operation.outcome
    reason = outcome and outcome.rows[change.operation.changes.index(change)].reason
    return not (reason and reason.code == "not_declared")

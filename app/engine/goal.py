"""A goal is what the repo should render for one change: what it rendered before, with only that change made."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.engine.stage import Source
from app.kube import ABSENT, Change, FieldChange, FieldPath, Identity, Obj
from app.kube.defaults import holds_default


@dataclass(frozen=True, eq=False)
class Goal:
    change: Change
    identity: Identity
    sources: Sequence[Source]  # the one that declares the object, or those that might take it, likeliest first
    wanted: Obj | None  # None: the object must be gone
    asked: Sequence[FieldPath] = ()  # the fields that the operator set, which no side effect or chance excuses
    twin: "Goal | None" = None  # another deployment's goal for the same object, whose edit must settle this one too

    def asks_for(self, path: FieldPath) -> bool:
        return any(path[: len(asked)] == asked[: len(path)] for asked in self.asked)

    def leaves_open(self, change: FieldChange, rendered: Obj, wanted: Obj) -> bool:
        """Returns whether a difference is only a server default that is spelt out, or not, inside an added item."""
        inside = any(len(asked) < len(change.path) and change.path[: len(asked)] == asked for asked in self.asked)
        holder = rendered if change.new is ABSENT else wanted
        return inside and ABSENT in (change.old, change.new) and holds_default(holder, change.path)

    def wanted_like(self, rendered: Obj) -> Obj:
        """Returns the wanted object with the render's spelling of name and namespace, which were compared already."""
        wanted = self.wanted or {}
        spelling = {part: rendered["metadata"].get(part) for part in ("name", "namespace")}
        return wanted | {"metadata": wanted["metadata"] | spelling}

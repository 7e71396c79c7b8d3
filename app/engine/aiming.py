"""Finds a change's counterpart, or a home for a new object, and works out what the repo should render."""

import hashlib
import json
import re
from dataclasses import dataclass, field, replace
from typing import Any

from app.engine import obstacles
from app.engine.goal import Goal
from app.engine.layout import Arrival, Declared, Source
from app.engine.layouts import layout_named
from app.engine.objects import (
    ABSENT,
    Change,
    FieldChange,
    Identity,
    Obj,
    applied,
    diff,
    is_secret,
    masked,
    same,
    show_path,
    value_at,
)  # fmt: skip
from app.engine.objects.defaults import as_manifest, as_typed
from app.engine.placing import affinity
from app.engine.reflection import Row
from app.engine.scope import SourceSettings
from app.engine.survey import Found, Survey
from app.messages import Failure, Message, message

_MAX_HOMES = 3


@dataclass
class Aiming:
    """`goal` raises `Failure` where there is none. It fills in the row's `replaced`, and adds to `notes`."""

    survey: Survey
    notes: list[Message] = field(default_factory=list)
    _taken: set[str] = field(default_factory=set)

    def goal(self, change: Change, identity: Identity, row: Row) -> Goal:
        found = self._counterpart(identity)
        if found is None:
            self._check_could_look(identity, change)
            if change.before or not change.after:
                raise Failure.of(self._not_declared(identity))
            manifest = as_manifest(change.after)
            return Goal(change, identity, self._homes(identity, manifest), manifest)
        layout_named(found.source.layout).check(self.survey.workspace, *found, change)
        if change.after is None:
            row.replaced = {"": _fingerprint(found.declared.obj)}
            return Goal(change, found.declared.identity, [found.source], None)
        if is_secret(change.obj):
            raise Failure("secret.update", object=identity, file=found.declared.file)
        fields = self._changed(change, found.declared) if change.before else self._created(change, found)
        row.replaced = {show_path(f.path): _stored(value_at(found.declared.obj, f.path)) for f in fields}
        wanted = _wanted(change, found.declared, fields)
        return Goal(change, found.declared.identity, [found.source], wanted, [f.path for f in fields])

    def _counterpart(self, identity: Identity) -> Found | None:
        found = self.survey.find(identity)
        if len(found) > 1:
            places = ", ".join(f.declared.file if f.source.layout == "plain" else str(f.source) for f in found)
            self.notes.append(message("conflicting_declaration.twice", object=identity, places=places))
            raise Failure("ambiguous", object=identity, places=places)
        return found[0] if found else None

    def _changed(self, change: Change, declared: Declared) -> list[FieldChange]:
        for changed in change.fields:
            obstacles.check_field(change, changed, declared)
            held = value_at(declared.obj, changed.path)
            sides = (changed.old, changed.new)
            if held is not ABSENT and not any(obstacles.covers(s, held, change.schema, changed.path) for s in sides):
                params = {"object": declared.identity, "field": show_path(changed.path), "value": _shown(held)}
                self.notes.append(message("conflicting_declaration.value", **params))
        return [replace(changed, new=as_typed(changed.new)) for changed in change.fields]

    def _created(self, change: Change, found: Found) -> list[FieldChange]:
        """The declaration becomes the new object, but keeps what its source stamps on every object."""
        declared = found.declared
        self.notes.append(message("conflicting_declaration.exists", object=declared.identity, file=declared.file))
        manifest = Goal(change, declared.identity, (), as_manifest(change.obj)).wanted_like(declared.obj)
        fields = [f for f in diff(declared.obj, manifest, change.schema) if not _stays(f, change, found.source)]
        for changed in fields:
            obstacles.check_field(Change(change.after, change.after), changed, declared)
        return fields

    def _check_could_look(self, identity: Identity, change: Change) -> None:
        """Finding nothing counts only if every place that might declare the object could be read."""
        workspace = self.survey.workspace
        for source, why in self.survey.failures.items():
            if layout_named(source.layout).might_declare(workspace, source, identity):
                code = why.code if why.code in ("remote_input", "limit") else "render_failed"
                raise Failure.of(why.leading_to(f"{code}.not_searched", object=identity, source=source))
        for note in self.survey.notes:
            if note.code == "unreadable_file" and self._mentions(note.params["file"], identity):
                code = "limit" if note.key.endswith("too_large") else "render_failed"
                raise Failure(f"{code}.skipped", object=identity, file=note.params["file"])
        for _, declared in self.survey.renders.by_kind.get(identity.kind, ()) if change.before else ():
            if obstacles.may_stand_for(declared.identity, identity):
                raise Failure("placeholder.identity", object=identity, file=declared.file)

    def _mentions(self, file: str, identity: Identity) -> bool:
        workspace = self.survey.workspace
        if (real := workspace.resolve(file)) is None or real not in workspace.tree.blobs:
            return False
        content = workspace.tree.read(real).replace(b"\0", b"")  # good enough for ASCII in UTF-16
        words = (rb"(?<![\w.-])%b(?![\w.-])" % re.escape(word.encode()) for word in (identity.kind, identity.name))
        return all(re.search(word, content) for word in words)

    def _not_declared(self, identity: Identity) -> Message:
        for source, declared in self.survey.namesakes(identity):
            if not declared.obj["metadata"].get("namespace"):
                params = {"file": declared.file, "source": source, "namespace": declared.identity.namespace}
                return message("not_declared.namespace", object=identity, **params)
        return message("not_declared", object=identity)

    def _homes(self, identity: Identity, manifest: Obj) -> list[Source]:
        """The sources with the nearest relatives, and among them only those that serve the namespace, if any does."""
        workspace, renders = self.survey.workspace, self.survey.renders.of
        nearness = {
            source: max((tuple(affinity(identity, manifest, d)) for d in render.objects), default=(False,))
            for source, render in renders.items()
        }
        ranked = sorted(renders, key=nearness.__getitem__, reverse=True)
        ranked = [source for source in ranked if nearness[source][0]] or _without_a_lead(ranked)
        if not self.survey.sources:
            ranked = [Source("plain", workspace.top, SourceSettings(workspace.top), frozenset())]
        if not ranked:
            raise Failure("no_place", object=identity)
        plain = [declared for source, declared in self.survey.objects if source.layout == "plain"]
        arrival = Arrival(identity, manifest, plain, self._taken)
        others = [source for source in ranked if source.layout == "plain"][1:]  # one speaks for all plain folders
        chosen = [source for source in ranked if source not in set(others)][:_MAX_HOMES]
        homes = [layout_named(source.layout).home(workspace, source, arrival) for source in chosen]
        self._taken.update(file for home in homes if home not in renders for file in home.files)
        return homes


def _without_a_lead(sources: list[Source]) -> list[Source]:
    """No source serves the namespace. One of several roots would be a guess, as would a stray folder beside them."""
    return sources if len(sources) == 1 or all(source.layout == "plain" for source in sources) else []


def _wanted(change: Change, declared: Declared, fields: list[FieldChange]) -> Obj:
    needed = [f for f in fields if not same(value_at(declared.obj, f.path), f.new, change.schema, f.path)]
    wanted = applied(declared.obj, needed)
    obstacles.check_result(change, declared, wanted)
    return wanted


def _stays(changed: FieldChange, change: Change, source: Source) -> bool:
    stamped = source.layout != "plain" and changed.path[-2:-1] in (("labels",), ("annotations",))
    return changed.new is ABSENT and (stamped or same(changed.old, value_at(change.after, changed.path)))


def _stored(value: Any) -> Any:
    return None if value is ABSENT else value


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 80 else text[:79] + "…"


def _fingerprint(obj: Obj) -> str:
    return hashlib.sha256(json.dumps(masked(obj), sort_keys=True).encode()).hexdigest()

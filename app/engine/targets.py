"""Finds a change's counterpart, or a home for a new object, and works out what the repo should render."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from app.engine import bare_keys, missing, obstacles, unexplained, unstated_values
from app.engine.goal import Goal
from app.engine.homes import homes
from app.engine.reflection import Row
from app.engine.stage import Declared, Found, Source
from app.engine.survey import Survey
from app.engine.unexplained import History
from app.kube import (
    ABSENT,
    MASK,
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
)
from app.kube.defaults import as_manifest, as_typed
from app.kube.masking import held_by_secrets, shares_text, without_texts, wrapped_values
from app.kube.paths import is_label_or_annotation
from app.messages import Failure, Message, message


@dataclass
class TargetResolver:
    """Its methods raise `Failure` where a change has no goal. They fill in the row, and add to `notes`."""

    survey: Survey
    history: History | None  # None: the live values are not checked against the repo's
    notes: list[Message] = field(default_factory=list)
    places: Mapping[Identity, str] = field(default_factory=dict)  # the source's id, where the operator chose one
    _taken: set[str] = field(default_factory=set)

    def goals(self, change: Change, row: Row) -> list[Goal]:
        """Returns one goal, and one more for each further declaration that may be this cluster's."""
        identity, rehashed = row.identity, missing.under_a_newer_hash(self.survey, row.identity, change)
        counterparts = self._counterparts(identity) or ([rehashed] if rehashed else [])
        if not counterparts:
            missing.check_could_look(self.survey, identity, change)
            unstated_values.check(self.survey, None, identity, change)
            return [self._new_object(change, identity)]
        row.chain = [source.name for source in counterparts[0].source.lineage]
        first, *others = [self._goal(change, found, row) for found in reversed(counterparts)][::-1]
        return [first, *(replace(goal, twin=first) for goal in others)]

    def _goal(self, change: Change, found: Found, row: Row) -> Goal:
        missing.check_last_word(self.survey, found, change)
        unstated_values.check(self.survey, found, row.identity, change)
        if change.after is None:
            row.replaced = {"": _fingerprint(found.declared.obj)}
            return Goal(change, found.declared.identity, [found.source], None)
        if is_secret(change.obj):
            raise Failure("secret.update", object=row.identity, file=found.declared.file)
        change = bare_keys.as_declared(change, found.declared)
        fields = self._changed(change, found) if change.before else self._created(change, found)
        if self.history:
            unexplained.check(self.survey, found, row.identity, change, self.history)
        row.replaced = {show_path(f.path): value for f, value in zip(fields, self._held(found, fields), strict=True)}
        wanted = _wanted(change, found.declared, fields)
        return Goal(change, found.declared.identity, [found.source], wanted, [f.path for f in fields])

    def _new_object(self, change: Change, identity: Identity) -> Goal:
        namesake = missing.namesake(self.survey, identity)
        if change.verb != "create" and (file := missing.in_unused_file(self.survey, identity)):
            raise Failure("not_declared.component", object=identity, file=file)
        if change.verb != "create" and (elsewhere := missing.in_another_repo(self.survey, identity)):
            raise Failure.of(elsewhere)
        if change.verb != "create":
            raise Failure("not_declared.namespace" if namesake else "not_declared", object=identity, **_about(namesake))
        if namesake and not namesake.declared.namespace_is_settled:
            self.notes.append(message("conflicting_declaration.namesake", object=identity, **_about(namesake)))
        manifest = as_manifest(change.obj)
        sources = homes(self.survey, identity, manifest, self._taken, self.places.get(identity))
        self._taken.update(file for home in sources if home.id not in self.survey.graph.sources for file in home.files)
        return Goal(change, identity, sources, manifest)

    def _counterparts(self, identity: Identity) -> list[Found]:
        """Returns the object's declarations, or raises `Failure` if they are ambiguous.

        Without entries, several declarations of one folder may each be this cluster's, and all count.
        """
        found = self.survey.find(identity)
        is_one_folder = len({(f.source.path, f.declared.file) for f in found}) == 1 and len(set(found)) == len(
            {f.source for f in found}
        )
        if is_one_folder and not self.survey.workspace.scope.entries and all(f.source.declaration for f in found):
            return found
        listed = [place_of(one) for one in found]
        if len(places := listed or missing.in_failed_sources(self.survey, identity)) > 1:
            self.notes.append(message("conflicting_declaration.twice", object=identity, places=", ".join(places)))
            key = "ambiguous.destination" if len({f.source.destination for f in found} - {""}) > 1 else "ambiguous"
            raise Failure(key, object=identity, places=", ".join(places))
        return found

    def _changed(self, change: Change, found: Found) -> list[FieldChange]:
        for changed in change.fields:
            obstacles.check_field(change, changed, found.declared)
            differs = obstacles.conflicts(change, changed, found.declared)
            if differs and not self.survey.is_volatile(found, changed.path):
                self.notes.append(self._conflict(found, changed))
        return [replace(f, new=as_typed(f.new), replaces=as_typed(f.replaces)) for f in change.fields]

    def _conflict(self, found: Found, changed: FieldChange) -> Message:
        """Returns the note on the repo's differing value. It is masked if it may also feed a Secret."""
        is_absent = value_at(found.declared.obj, changed.path) is ABSENT
        key = "conflicting_declaration.absent" if is_absent else "conflicting_declaration.value"
        (held,), render = self._held(found, [changed]), self.survey.render_of(found.source)
        secrets = [] if found.source.layout == "plain" else held_by_secrets(declared.obj for declared in render.objects)
        value = MASK if MASK in repr(held) or shares_text(held, secrets) else _shown(held)
        return message(key, object=found.declared.identity, field=show_path(changed.path), value=value)

    def _held(self, found: Found, fields: list[FieldChange]) -> list[Any]:
        """Returns the repo's values as they may be stored: masked, and None where absent."""
        obj = masked(found.declared.obj) if wrapped_values(found.declared.obj) else found.declared.obj
        copied = self.survey.render_of(found.source).copied_secrets
        values = (value_at(obj, changed.path) for changed in fields)
        return [None if value is ABSENT else without_texts(value, copied) for value in values]

    def _created(self, change: Change, found: Found) -> list[FieldChange]:
        """Returns the changes that turn a declaration into the new object.

        What its source stamps on every object stays.
        """
        declared = found.declared
        self.notes.append(message("conflicting_declaration.exists", object=declared.identity, file=declared.file))
        manifest = Goal(change, declared.identity, (), as_manifest(change.obj)).wanted_like(declared.obj)
        fields = [f for f in diff(declared.obj, manifest, change.schema) if not _stays(f, change, found.source)]
        for changed in fields:
            obstacles.check_field(Change(change.after, change.after), changed, declared)
        return fields


def place_of(found: Found) -> str:
    """Returns where an object is declared, for people."""
    if found.source.declaration:
        return " → ".join(map(str, found.source.lineage))
    return found.declared.file if found.source.layout == "plain" else str(found.source)


def _wanted(change: Change, declared: Declared, fields: list[FieldChange]) -> Obj:
    needed = [f for f in fields if not same(value_at(declared.obj, f.path), f.new, change.schema, f.path)]
    wanted = applied(declared.obj, needed)
    if wrapped_values(wanted) - wrapped_values(declared.obj):
        raise Failure("secret.update", object=declared.identity, file=declared.file)
    obstacles.check_result(change, declared, wanted, needed)
    return wanted


def _stays(changed: FieldChange, change: Change, source: Source) -> bool:
    stamped = source.layout != "plain" and is_label_or_annotation(changed.path)
    return changed.new is ABSENT and (stamped or same(changed.old, value_at(change.after, changed.path)))


def _about(namesake: Found | None) -> dict[str, object]:
    if namesake is None:
        return {}
    return {
        "file": namesake.declared.file,
        "source": namesake.source,
        "namespace": namesake.declared.identity.namespace,
    }


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 80 else text[:79] + "…"


def _fingerprint(obj: Obj) -> str:
    return hashlib.sha256(json.dumps(masked(obj), sort_keys=True).encode()).hexdigest()

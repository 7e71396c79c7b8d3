"""Compares what one source renders after an edit with what it rendered before, and with what the plan wants."""

from collections.abc import Mapping
from functools import cache, partial
from itertools import zip_longest
from typing import NamedTuple

from app.engine.goal import Goal
from app.engine.places import InObject
from app.engine.proof import side_effects
from app.engine.stage import Declared, Found, Render, Source
from app.engine.survey import Survey
from app.kube import ABSENT, BUILT_IN, FieldChange, FieldPath, Identity, Obj, Schema, differences, keys_of, show_path
from app.kube.equality import zeroing_nulls
from app.kube.identity import is_custom, is_meant
from app.kube.name_hash import without_hash
from app.messages import Failure, message

_WHOLE = FieldChange((), ABSENT, ABSENT)  # the object is yet to be added, or to be deleted


class Stray(NamedTuple):
    """A difference in an object that no goal is about. Without a path, the object comes or goes."""

    source: Source
    identity: Identity
    was: Declared | None
    now: Declared | None
    path: FieldPath = ()


class Comparison:
    """Raises `Failure` if an object that no goal is about differs by more than a permitted side effect.

    Given a list of `strays`, it adds such differences to that instead.
    """

    def __init__(
        self,
        survey: Survey,
        source: Source,
        after: Render,
        goals: list[Goal],
        inputs: list[InObject],
        strays: list[Stray] | None = None,
    ) -> None:
        self._strays = strays
        self.survey, self.source, self.after, self.goals, self._inputs = survey, source, after, goals, inputs
        before = survey.render_of(source)
        self.renames = side_effects.renames(before, after)
        self.side_effects = [message("side_effect.name_hash", object=old, name=n) for old, n in self.renames.items()]
        self.declared: dict[Goal, Declared | None] = {}
        self.remaining: dict[Goal, list[FieldChange]] = {}
        old, new = _by_identity(before, self.renames), _by_identity(after, {})
        gone = (was for goal in goals if goal.identity not in new for was in old.get(goal.identity, ()))
        self._aliases = {alias: was.identity.name for was in gone for alias in was.aliases}
        self._names_in = cache(partial(side_effects.names_in, before=before, renames=self.renames))
        self._compare(old, new)

    def _compare(self, old: dict[Identity, list[Declared]], new: dict[Identity, list[Declared]]) -> None:
        for goal in self.goals:
            identity = _renamed(goal.identity, self.renames)
            if not identity.namespace:
                identity = next((found for found in new if is_meant(found, identity)), identity)
            earlier = old.pop(identity, [])
            found = new.pop(identity, [])
            if len(found) > 1:
                raise Failure("render_mismatch.added", object=goal.identity)
            if earlier and found:
                _check_nulls(earlier[0], found[0], self.source)
            self.declared[goal] = found[0] if found else None
            self.remaining[goal] = self._remaining(goal, self.declared[goal])
        for identity in old | new:
            for was, now in zip_longest(old.get(identity, ()), new.get(identity, ())):
                self._check_bystander(was, now)

    def _remaining(self, goal: Goal, now: Declared | None) -> list[FieldChange]:
        if now is None or goal.wanted is None:
            return [] if now is None and goal.wanted is None else [_WHOLE]
        wanted = side_effects.renamed(goal.wanted_like(now.obj), self._names_in(now.identity.namespace))
        stamps = goal.change.verb == "create" and any(stage.stamps_new_objects for stage in self.source.stages)
        differing = (
            c for c in self._differences(now, wanted, goal.change.schema) if not goal.leaves_open(c, now.obj, wanted)
        )
        return [
            change for change in differing if self._is_due(goal, now, change) or not self._passes(now, change, stamps)
        ]

    def _is_due(self, goal: Goal, now: Declared, change: FieldChange) -> bool:
        """Returns whether a difference was asked for. A random checksum that came along with another field was not."""
        came_along = len(goal.asked) > 1 and side_effects.of_field(now.identity, change, stamps=False)
        return goal.asks_for(change.path) and not (
            came_along and self.survey.is_volatile(Found(self.source, now), change.path)
        )

    def _check_bystander(self, was: Declared | None, now: Declared | None) -> None:
        if was and now:
            expected = side_effects.renamed(was.obj, self._names_in(was.identity.namespace))
            if _identical(now.obj, expected):
                return
            _check_nulls(was, now, self.source)
            for change in self._differences(now, expected, BUILT_IN):
                if not self._passes_as_input(was, now, change) and not self._passes(now, change, stamps=False):
                    stray = Stray(self.source, was.identity, was, now, change.path)
                    self._reject(stray, "render_mismatch.other", field=show_path(change.path))
        elif (one := was or now) and not self.survey.is_volatile(Found(self.source, one)):
            key = "render_mismatch.removed" if was else "render_mismatch.added"
            self._reject(Stray(self.source, one.identity, was, now), key)

    def _reject(self, stray: Stray, key: str, **more: str) -> None:
        if self._strays is None:
            raise Failure(key, object=stray.identity, **more, source=self.source)
        self._strays.append(stray)

    def _passes_as_input(self, was: Declared, now: Declared, change: FieldChange) -> bool:
        """Lets a declaration's field pass if it decides a goal's source. One that only repeats it gets a note."""
        keys, name = keys_of(change.path), now.stem or now.identity.name
        paths = [
            keys_of(place.path)
            for place in self._inputs
            if place.identity[:3] == now.identity[:3] and without_hash(place.identity.name, place.identity.kind) == name
        ]
        if paths and (note := side_effects.of_declaration(was, now, change)):
            self.side_effects.append(note)
            return True
        return any(keys[: len(own)] == own[: len(keys)] for own in paths)

    def _differences(self, now: Declared, expected: Obj, schema: Schema) -> list[FieldChange]:
        """Returns the differences, without references that the build rewrote only as long as their target was there."""
        found = list(differences(now.obj, expected, schema))
        if not found or not self._aliases:
            return found
        rendered, expected = (side_effects.unlinked(obj, self._aliases) for obj in (now.obj, expected))
        if (left := list(differences(rendered, expected, schema))) != found:
            self.side_effects.append(message("side_effect.reference", object=now.identity, file=now.file))
        return left

    def _passes(self, declared: Declared, change: FieldChange, stamps: bool) -> bool:
        note = side_effects.of_field(declared.identity, change, stamps)
        if note := note or side_effects.of_values(self.survey, Found(self.source, declared), change):
            self.side_effects.append(note)
        return bool(note) or self.survey.is_volatile(Found(self.source, declared), change.path)


def _check_nulls(was: Declared, now: Declared, source: Source) -> None:
    """Raises `Failure` if the edit adds a null that the server reads as zero.

    The API server reads `limits: {memory: null}` as 0. Helm lets such a null through unless it removes a default.
    """
    if not is_custom(now.identity.group) and (nulls := zeroing_nulls(now.obj) - zeroing_nulls(was.obj)):
        raise Failure("render_mismatch.null", field=show_path(min(nulls)), object=now.identity, source=source)


def _by_identity(render: Render, renames: Mapping[Identity, str]) -> dict[Identity, list[Declared]]:
    index: dict[Identity, list[Declared]] = {}
    for declared in render.objects:
        index.setdefault(_renamed(declared.identity, renames), []).append(declared)
    return index


def _renamed(identity: Identity, renames: Mapping[Identity, str]) -> Identity:
    return identity._replace(name=renames[identity]) if identity in renames else identity


def _identical(a: Obj, b: Obj) -> bool:
    """Returns whether two objects are exactly alike. `==` alone takes `true` for 1."""
    return a is b or repr(a) == repr(b)

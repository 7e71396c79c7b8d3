"""The one prover. It renders an edit: the changed objects must come out as applied, and all else as before."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from app.engine import side_effects
from app.engine.goal import Goal
from app.engine.layout import Declared, Render, Source
from app.engine.layouts import layout_named
from app.engine.objects import ABSENT, FieldChange, Identity, Obj, differences, show_path
from app.engine.survey import Found, Survey, is_meant
from app.engine.tree import Edits
from app.engine.workspace import Workspace, folder_of
from app.messages import Failure, Message

_WHOLE = FieldChange((), ABSENT, ABSENT)  # the object is yet to be added, or to be deleted


@dataclass
class Standing:
    """How far some edits bring the goals, given that they harm nothing else."""

    workspace: Workspace
    renders: dict[Source, Render] = field(default_factory=dict)  # of the sources that the edits affect
    declared: dict[Goal, Declared | None] = field(default_factory=dict)
    remaining: dict[Goal, list[FieldChange]] = field(default_factory=dict)
    renames: dict[str, str] = field(default_factory=dict)
    side_effects: list[Message] = field(default_factory=list)


@dataclass(frozen=True)
class Prover:
    """Its methods raise `Failure` to reject an edit."""

    survey: Survey
    goals: Mapping[Goal, Source]

    def standing(self, workspace: Workspace, edited: Sequence[Source] = ()) -> Standing:
        """Always against the repo as it was, so the last standing is a proof of all the edits together."""
        standing = Standing(workspace)
        for source in dict.fromkeys([*edited, *self._readers(workspace.edits)]):
            standing.renders[source] = self._render(workspace, source)
        for source in dict.fromkeys([*standing.renders, *self.goals.values()]):
            self._compare(standing, source)
        return standing

    def step(self, earlier: Standing, goal: Goal, edits: Edits) -> Standing:
        """The edits must settle part of `goal`, and leave what is still open of any goal as it was."""
        for path, content in edits.items():
            real = folder_of(path) if content is None else path  # a link may go, but is never written over
            if earlier.workspace.resolve(real) != real or not earlier.workspace.in_scope(path):
                raise Failure("render_mismatch.outside_scope", file=path)
        later = self.standing(earlier.workspace.edited(edits), [self.goals[goal], *earlier.renders])
        for other, remaining in later.remaining.items():
            was = {change.path: change for change in earlier.remaining[other]}
            for change in remaining:
                if change.path not in was or (change != was[change.path] and later.renames == earlier.renames):
                    raise Failure("render_mismatch.field", object=other.identity, field=show_path(change.path))
        if len(later.remaining[goal]) == len(earlier.remaining[goal]):
            raise Failure("render_mismatch.no_effect", object=goal.identity)
        return later

    def _readers(self, edits: Edits) -> list[Source]:
        readers = self.survey.discovered.readers
        return [source for path in edits for source in readers.get(path, ()) if not source.settings.exclude]

    def _render(self, workspace: Workspace, source: Source) -> Render:
        if source in self.survey.failures:
            raise Failure("render_mismatch.unprovable", source=source)
        return layout_named(source.layout).render(workspace, source)

    def _compare(self, standing: Standing, source: Source) -> None:
        before = self.survey.render_of(source)
        after = standing.renders.get(source, before)
        renames = side_effects.renames(before, after)
        standing.renames |= renames
        standing.side_effects += side_effects.of_renames(before, after, renames)
        old, new = _by_identity(before, renames), _by_identity(after, {})
        for goal in (goal for goal, home in self.goals.items() if home is source):
            identity = goal.identity._replace(name=renames.get(goal.identity.name, goal.identity.name))
            identity = next((found for found in old | new if is_meant(found, identity)), identity)
            old.pop(identity, None)
            self._compare_goal(standing, source, goal, new.pop(identity, []), renames)
        for identity in old | new:
            for was, now in zip_longest(old.get(identity, ()), new.get(identity, ())):
                self._compare_bystander(standing, source, was, now, renames)

    def _compare_goal(
        self, standing: Standing, source: Source, goal: Goal, found: list[Declared], renames: dict[str, str]
    ) -> None:
        if len(found) > 1:
            raise Failure("render_mismatch.added", object=goal.identity, source=source)
        now = standing.declared[goal] = found[0] if found else None
        if now is None or goal.wanted is None:
            standing.remaining[goal] = [] if now is None and goal.wanted is None else [_WHOLE]
            return
        wanted = side_effects.renamed(goal.wanted_like(now.obj), renames)
        stamps = goal.change.verb == "create" and layout_named(source.layout).stamps_new_objects
        standing.remaining[goal] = [
            change
            for change in differences(now.obj, wanted, goal.change.schema)
            if not goal.leaves_open(change, now.obj, wanted)
            and (goal.asks_for(change.path) or not self._passes(standing, Found(source, now), change, stamps))
        ]

    def _compare_bystander(
        self, standing: Standing, source: Source, was: Declared | None, now: Declared | None, renames: dict[str, str]
    ) -> None:
        if was and now:
            expected = side_effects.renamed(was.obj, renames)
            for change in () if _identical(now.obj, expected) else differences(now.obj, expected):
                if not self._passes(standing, Found(source, now), change, stamps=False):
                    field = show_path(change.path)
                    raise Failure("render_mismatch.other", object=was.identity, field=field, source=source)
        elif (one := was or now) and not self.survey.is_volatile(Found(source, one)):
            key = "render_mismatch.removed" if was else "render_mismatch.added"
            raise Failure(key, object=one.identity, source=source)

    def _passes(self, standing: Standing, found: Found, change: FieldChange, stamps: bool) -> bool:
        if note := side_effects.of_field(found.declared.identity, change, stamps):
            standing.side_effects.append(note)
        return bool(note) or self.survey.is_volatile(found, change.path)


def _by_identity(render: Render, renames: Mapping[str, str]) -> dict[Identity, list[Declared]]:
    index: dict[Identity, list[Declared]] = {}
    for declared in render.objects:
        identity = declared.identity
        renamed = identity._replace(name=renames[identity.name]) if identity.name in renames else identity
        index.setdefault(renamed, []).append(declared)
    return index


def _identical(a: Obj, b: Obj) -> bool:
    """A short cut. `==` alone takes `true` for 1."""
    return a is b or repr(a) == repr(b)

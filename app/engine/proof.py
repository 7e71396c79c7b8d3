"""The one prover. It renders an edit: the changed objects must come out as applied, and all else as before."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from app.engine.comparison import Comparison
from app.engine.goal import Goal
from app.engine.layout import Declared, Render, Source
from app.engine.layouts import layout_named
from app.engine.survey import Survey
from app.engine.tree import Edits
from app.engine.workspace import Workspace, folder_of
from app.kube import FieldChange, Identity, show_path
from app.messages import Failure, Message


@dataclass
class Standing:
    """How far some edits bring the goals, given that they harm nothing else."""

    workspace: Workspace
    renders: dict[Source, Render] = field(default_factory=dict)  # of the sources that the edits affect
    declared: dict[Goal, Declared | None] = field(default_factory=dict)
    remaining: dict[Goal, list[FieldChange]] = field(default_factory=dict)
    renames: dict[Identity, str] = field(default_factory=dict)
    side_effects: list[Message] = field(default_factory=list)

    def add(self, comparison: Comparison) -> None:
        self.declared |= comparison.declared
        self.remaining |= comparison.remaining
        self.renames |= comparison.renames
        self.side_effects += comparison.side_effects


@dataclass(frozen=True)
class Prover:
    """Its methods raise `Failure` to reject an edit."""

    survey: Survey
    goals: Mapping[Goal, Source]
    _comparisons: dict[Source, Comparison] = field(default_factory=dict)

    def standing(self, workspace: Workspace, edited: Sequence[Source] = ()) -> Standing:
        """Always against the repo as it was, so the last standing is a proof of all the edits together."""
        standing = Standing(workspace)
        for source in dict.fromkeys([*edited, *self._readers(workspace.edits)]):
            standing.renders[source] = self._render(workspace, source)
        goals_of: dict[Source, list[Goal]] = {source: [] for source in standing.renders}
        for goal, source in self.goals.items():
            goals_of.setdefault(source, []).append(goal)
        for source, goals in goals_of.items():
            standing.add(self._compared(source, standing.renders.get(source) or self.survey.render_of(source), goals))
        return standing

    def step(self, earlier: Standing, goal: Goal, edits: Edits) -> Standing:
        """The edits must settle part of `goal`, and leave what is still open of any goal as it was."""
        for path, content in edits.items():
            real = folder_of(path) if content is None else path  # a link may go, but is never written over
            if earlier.workspace.resolve(real) != real or not earlier.workspace.in_scope(path):
                raise Failure("render_mismatch.outside_scope", file=path)
        later = self.standing(earlier.workspace.edited(edits), [self.goals[goal], *earlier.renders])
        for other, remaining in later.remaining.items():
            if remaining is not earlier.remaining[other]:
                _check_no_worse(other, earlier.remaining[other], remaining, renamed=later.renames != earlier.renames)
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

    def _compared(self, source: Source, render: Render, goals: list[Goal]) -> Comparison:
        """A plan of many changes meets the same render at every step."""
        last = self._comparisons.get(source)
        if last is None or last.after is not render or last.goals != goals:
            last = self._comparisons[source] = Comparison(self.survey, source, render, goals)
        return last


def _check_no_worse(goal: Goal, earlier: list[FieldChange], later: list[FieldChange], renamed: bool) -> None:
    was = {change.path: change for change in earlier}
    for change in later:
        if not change.path and change.path not in was:
            raise Failure("render_mismatch.removed" if goal.wanted else "render_mismatch.added", object=goal.identity)
        if change.path not in was or (change != was[change.path] and not renamed):
            raise Failure("render_mismatch.field", object=goal.identity, field=show_path(change.path))

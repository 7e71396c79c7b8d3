"""The one prover. It renders an edit: the changed objects must come out as applied, and all else as before.

The graph derives everything below an edited declaration again, so the proof is about what would be deployed.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from app.engine.goal import Goal
from app.engine.places import InObject
from app.engine.proof.comparison import Comparison, Stray
from app.engine.sources.graph import Graph
from app.engine.stage import Declared, Render, Source
from app.engine.survey import Survey
from app.engine.tree import Edits
from app.engine.workspace import Workspace, folder_of
from app.kube import FieldChange, Identity, show_path
from app.messages import Failure, Message, message


@dataclass
class ProofState:
    """How far some edits bring the goals, given that they harm nothing else."""

    workspace: Workspace
    graph: Graph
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
    strays: list[Stray] | None = None  # if given, it takes the differences that would reject the edit
    edited_for: Sequence[Source] = ()  # besides the goals' sources
    _comparisons: dict[Source, Comparison] = field(default_factory=dict)

    def state(self, workspace: Workspace, earlier: ProofState | None = None) -> ProofState:
        """Compares with the repo as it was, so the last state is a proof of all the edits together."""
        graph = (earlier.graph if earlier else self.survey.graph).edited(workspace, list(self.goals.values()))
        state = ProofState(workspace, graph)
        goals_of: dict[Source, list[Goal]] = {}
        for goal, source in self.goals.items():
            goals_of.setdefault(source, []).append(goal)
        changed = {goal.identity for goal in self.goals}
        for source in _affected(self.survey.graph, graph):
            follows = next((changed & one.rests_on for one in source.lineage if changed & one.rests_on), None)
            if follows and source not in goals_of:  # the operator changed its declaration, and so meant to change it
                state.side_effects.append(message("side_effect.declared", object=min(follows)))
            else:
                goals_of.setdefault(source, [])
        for source, goals in goals_of.items():
            state.add(self._compared(source, _proved_render(self.survey, graph, source), goals))
        self._check_other_clusters(workspace)
        return state

    def step(self, earlier: ProofState, goal: Goal, edits: Edits) -> ProofState:
        """Proves further edits, and returns the new state.

        The edits must settle part of `goal`, and leave what is still open of any goal as it was.
        """
        for path, content in edits.items():
            real = folder_of(path) if content is None else path  # a link may go, but is never written over
            if earlier.workspace.resolve(real) != real or not earlier.workspace.in_scope(path):
                is_declared = self.goals[goal].declaration is not None
                raise Failure("overridden_above.file" if is_declared else "render_mismatch.outside_scope", file=path)
        later = self.state(earlier.workspace.edited(edits), earlier)
        for other, remaining in later.remaining.items():
            if remaining is not earlier.remaining[other]:
                _check_no_worse(other, earlier.remaining[other], remaining, renamed=later.renames != earlier.renames)
        if len(later.remaining[goal]) == len(earlier.remaining[goal]):
            raise Failure("render_mismatch.no_effect", object=goal.identity)
        return later

    def _compared(self, source: Source, render: Render, goals: list[Goal]) -> Comparison:
        """Returns the comparison of a source's render.

        It is reused, since a plan meets the same render at every step.
        """
        last = self._comparisons.get(source)
        if last is None or last.after is not render or last.goals != goals:
            last = Comparison(self.survey, source, render, goals, self._inputs(), self.strays)
            self._comparisons[source] = last
        return last

    def _inputs(self) -> list[InObject]:
        """Returns the fields of declarations that decide the goals' sources. An edit may lead through those."""
        sources = {one for source in (*self.goals.values(), *self.edited_for) for one in source.lineage}
        return [place for source in sources for stage in source.stages for place in stage.places]

    def _check_other_clusters(self, workspace: Workspace) -> None:
        if not workspace.edits or not workspace.scope.entries:
            return
        others = self.survey.others
        graph = others.graph.edited(workspace)
        for source in _affected(others.graph, graph):
            known = next(one for one in reversed(source.lineage) if one.id in others.graph.sources)
            is_a_guess = not source.declaration and source in others.failures  # not every values file is deployed alone
            if known in self.survey.foreign and self.survey.is_protected(known) and not is_a_guess:
                try:
                    Comparison(others, source, _proved_render(others, graph, source), [], [])
                except Failure as failure:
                    where = " → ".join(map(str, source.lineage))
                    raise type(failure)("render_mismatch.other_cluster", source=where) from None


def _affected(before: Graph, after: Graph) -> Iterator[Source]:
    """Yields the sources that the edits may change. A commit does not reach one that is pinned to another revision."""
    edited = after.workspace.edits.keys()
    for source in after.differs_from(before):
        was, now = before.sources.get(source.id), after.sources.get(source.id)
        if not was or not now or (was.stages, was.problem) != (now.stages, now.problem):
            yield source
        elif not source.pinned:
            is_read = not edited.isdisjoint((was.files | now.files) - now.incidental)
            yield from [source] if is_read or source not in before.failures else []


def _proved_render(survey: Survey, after: Graph, source: Source) -> Render:
    try:
        survey.graph.result(source)
    except Failure as failure:
        raise type(failure)("render_mismatch.unprovable", source=source) from None
    return after.render_of(source)


def _check_no_worse(goal: Goal, earlier: list[FieldChange], later: list[FieldChange], renamed: bool) -> None:
    was = {change.path: change for change in earlier}
    for change in later:
        if not change.path and change.path not in was:
            raise Failure("render_mismatch.removed" if goal.wanted else "render_mismatch.added", object=goal.identity)
        if change.path not in was or (change != was[change.path] and not renamed):
            about = {"object": goal.identity, "field": show_path(change.path), "source": goal.sources[0]}
            raise Failure("render_mismatch.field", **about)

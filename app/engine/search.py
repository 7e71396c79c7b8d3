"""Asks the stages for candidates, and keeps those that the prover accepts, until every goal is reached."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from app.engine import requests
from app.engine.cache import TransientError
from app.engine.goal import Goal
from app.engine.proof.prover import ProofState, Prover
from app.engine.stage import Candidate, Source, Task
from app.engine.survey import Survey
from app.engine.tree import Edits
from app.engine.workspace import Workspace
from app.kube import FieldChange, applied
from app.messages import Failure, Message, message

MAX_CANDIDATES = 100  # for one step; a layout should give up long before
MAX_TRIMMED = 16  # parts; each costs a render
MAX_SHARING = 8  # other sources; an edit that they share costs a render of each
_OVERREACHING = ("render_mismatch.other", "render_mismatch.field", "render_mismatch.added", "render_mismatch.removed")
_Part = Callable[[Workspace], Candidate]


@dataclass
class Search:
    survey: Survey
    homes: dict[Goal, Source]  # the source that is to render each goal
    remove_overlay: bool
    prefers_shared: bool = False  # propose the deciding input although others share it; the prover still decides
    accepted: dict[Goal, list[Candidate]] = field(default_factory=dict)
    overreaching: dict[Goal, Edits] = field(default_factory=dict)  # the first edit that changed more than the plan
    state: ProofState = field(init=False)

    def __post_init__(self) -> None:
        self._prover = Prover(self.survey, self.homes)
        self.state = self._prover.state(self.survey.workspace)

    def reach(self, goal: Goal) -> None:
        """Accepts candidates until the goal is reached, or raises `Failure`.

        A new object goes to the first source that has a place for it. If none has, the likeliest says why.
        """
        failures: list[Failure] = []
        for source in goal.sources:
            self.homes[goal] = source
            if source.id not in self.state.graph.sources:
                self.state = self._prover.state(self.state.workspace, self.state)
            try:
                self._settle(goal, source)
            except Failure as failure:
                if failure.message.code not in ("no_place", "helm_new_object"):
                    raise
                failures.append(failure)
            else:
                return
        raise failures[0]

    def restore(self, edits: Edits) -> Candidate:
        """Starts from these edits, which need not settle any goal. Raises `Failure` if they harm anything else."""
        workspace = self.state.workspace
        for path in edits:
            if workspace.resolve(path) != path or not workspace.in_scope(path):
                raise Failure("render_mismatch.outside_scope", file=path)
        restored = self._prover.state(workspace.edited(edits), self.state)
        is_noise = restored.remaining == self.state.remaining and any(restored.remaining.values())
        if is_noise:
            raise Failure("render_mismatch.no_effect", object=next(iter(self.homes)).identity)
        self.state = restored
        return Candidate(edits, [Message("input.restored")])

    def trim(self) -> None:
        """Leaves out parts that the goals can do without, as when a later value also settles an earlier field."""
        parts = [(goal, part) for goal, steps in self.accepted.items() for step in steps for part in _parts(step)]
        optional = [part for steps in self.accepted.values() for step in steps for part in step.parts]
        for needless in optional if 1 < len(optional) <= MAX_TRIMMED else ():
            rest = [(goal, part) for goal, part in parts if part is not needless]
            parts = rest if self._redo(rest) else parts

    def _redo(self, parts: list[tuple[Goal, _Part]]) -> bool:
        """Takes these parts in place of all that was accepted, if they reach every goal."""
        workspace, accepted = self.survey.workspace, dict[Goal, list[Candidate]]()
        try:
            for goal, part in parts:
                accepted.setdefault(goal, []).append(candidate := part(workspace))
                workspace = workspace.edited(candidate.edits)
            state = self._prover.state(workspace)
        except Failure:
            return False
        if reached := not any(state.remaining.values()):
            self.state, self.accepted = state, accepted
        return reached

    def _settle(self, goal: Goal, source: Source) -> None:
        """Accepts candidates until no field is open.

        An edit for one field can be in the way of the next, as when it states an env var that the next one derives. So
        a search that gets stuck starts once more, with the fields that it left open.
        """
        start, earlier = self.state, self.accepted.get(goal, [])[:]
        try:
            while self.state.remaining[goal]:
                self._advance(goal, source)
        except Failure as failure:
            left = [one for one in start.remaining[goal] if one in self.state.remaining[goal]]
            if failure.message.code != "render_mismatch" or self.state is start or not left:
                raise
            stuck, self.state, self.accepted[goal] = (self.state, self.accepted[goal]), start, earlier
            try:
                self._advance(goal, source, left)
                while self.state.remaining[goal]:
                    self._advance(goal, source)
            except Failure:
                self.state, self.accepted[goal] = stuck
                raise failure from None

    def _advance(self, goal: Goal, source: Source, only: Sequence[FieldChange] = ()) -> None:
        task = self._task(goal, source, only)
        for candidate in islice(requests.candidates(self.state.graph, task), MAX_CANDIDATES):
            try:
                self.state = self._prover.step(self.state, goal, candidate.edits)
            except TransientError:
                raise
            except Failure as failure:
                task.rejections.append(_as_mismatch(failure.message))
                if failure.message.key in _OVERREACHING:
                    self.overreaching.setdefault(goal, {**self.state.workspace.edits, **candidate.edits})
            else:
                self.accepted.setdefault(goal, []).append(candidate)
                return
        raise Failure.of(_last_word(task))

    def _task(self, goal: Goal, source: Source, only: Sequence[FieldChange]) -> Task:
        state, declared = self.state, self.state.declared[goal]
        fields = list(only or state.remaining[goal]) if declared and goal.wanted else []
        source, render = state.graph.sources[source.id], state.graph.result(source)
        planned = {found.identity for other, found in state.declared.items() if found and other.wanted}
        return Task(
            state.workspace,
            source,
            len(source.stages) - 1,
            render,
            goal.change,
            goal.change.schema,
            declared.identity if declared else goal.identity,
            declared,
            applied(declared.obj, fields) if declared and fields else goal.wanted,
            fields,
            partial(self._other_readers, goal),
            self.remove_overlay,
            planned | {found.identity for found in render.objects if self.prefers_shared},
        )

    def _other_readers(self, goal: Goal, reader: Source, file: str) -> list[Source]:
        """Leaves out the sources in which the plan makes the same change, since one edit may serve them all."""
        alike = {source for other, source in self.homes.items() if other.twin is goal or _sets_alike(goal, other)}
        others = [other for other in self.survey.other_readers(reader, file) if other not in alike]
        return [] if self.prefers_shared and len(others) <= MAX_SHARING else others


def _sets_alike(one: Goal, other: Goal) -> bool:
    values = [field.new for field in other.change.fields]
    return other is not one and any(field.new in values for field in one.change.fields)


def _parts(candidate: Candidate) -> Sequence[_Part]:
    return candidate.parts or [lambda _: candidate]


def _as_mismatch(reason: Message) -> Message:
    """Returns a failure as a `render_mismatch`, since a render that the edit broke is the edit's fault."""
    return (
        reason if reason.code in ("render_mismatch", "overridden_above") else reason.leading_to("render_mismatch.broke")
    )


def _last_word(task: Task) -> Message:
    if task.declared is None and not any(why.code in ("no_place", "helm_new_object") for why in task.rejections[:1]):
        return message("no_place.not_produced", object=task.identity, source=task.source)
    return task.rejections[0] if task.rejections else message("render_mismatch", object=task.identity)

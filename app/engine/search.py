"""Asks the layouts for candidates, and keeps those that the prover accepts, until every goal is reached."""

from dataclasses import dataclass, field
from itertools import islice

from app.engine.cache import Passing
from app.engine.goal import Goal
from app.engine.layout import Candidate, Source, Task
from app.engine.layouts import layout_named
from app.engine.objects import applied
from app.engine.proof import Prover, Standing
from app.engine.survey import Survey
from app.messages import Failure, Message, message

MAX_CANDIDATES = 100  # for one step; a layout should give up long before


@dataclass
class Search:
    survey: Survey
    homes: dict[Goal, Source]  # the source that is to render each goal
    remove_overlay: bool
    accepted: dict[Goal, list[Candidate]] = field(default_factory=dict)
    standing: Standing = field(init=False)

    def __post_init__(self) -> None:
        self._prover = Prover(self.survey, self.homes)
        self.standing = self._prover.standing(self.survey.workspace)

    def reach(self, goal: Goal) -> None:
        """A new object goes to the first source that has a place for it. If none has, the likeliest says why."""
        failures: list[Failure] = []
        for source in goal.sources:
            self.homes[goal] = source
            try:
                while self.standing.remaining[goal]:
                    self._advance(goal, source)
            except Failure as failure:
                if failure.message.code not in ("no_place", "helm_new_object"):
                    raise
                failures.append(failure)
            else:
                return
        raise failures[0]

    def _advance(self, goal: Goal, source: Source) -> None:
        task = self._task(goal, source)
        for candidate in islice(layout_named(source.layout).candidates(task), MAX_CANDIDATES):
            try:
                self.standing = self._prover.step(self.standing, goal, candidate.edits)
            except Passing:
                raise
            except Failure as failure:
                task.rejections.append(_as_mismatch(failure.message))
            else:
                self.accepted.setdefault(goal, []).append(candidate)
                return
        raise Failure.of(_last_word(task))

    def _task(self, goal: Goal, source: Source) -> Task:
        standing, declared = self.standing, self.standing.declared[goal]
        fields = standing.remaining[goal] if declared and goal.wanted else []
        return Task(
            standing.workspace,
            source,
            standing.renders.get(source) or self.survey.render_of(source),
            goal.change,
            declared.identity if declared else goal.identity,
            declared,
            applied(declared.obj, fields) if declared and fields else goal.wanted,
            fields,
            self.survey.discovered.readers,
            self.remove_overlay,
            {found.identity for other, found in standing.declared.items() if found and other.wanted},
        )


def _as_mismatch(reason: Message) -> Message:
    """A render that the edit broke is the edit's fault, not the source's."""
    return reason if reason.code == "render_mismatch" else reason.leading_to("render_mismatch.broke")


def _last_word(task: Task) -> Message:
    if task.declared is None:
        return message("no_place.not_produced", object=task.identity, source=task.source)
    return task.rejections[0] if task.rejections else message("render_mismatch", object=task.identity)

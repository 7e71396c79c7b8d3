"""What is true of an operation now. Cards, lists, home, drift and the API all take their words from here.

An operation's stored result is history. What followed it, in `settlement`'s record, decides how much of it still holds.
"""

import re
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import select, true
from sqlalchemy.orm import contains_eager, defer, lazyload

from app.accounts.models import User
from app.engine.reflection import State
from app.messages import Message, message
from app.operations import history, results, service
from app.operations.lifecycle import FINISHED, ProposalState, Status, WriteState
from app.operations.models import FollowUp, FollowUpKind, Operation, PlannedChange, Result
from app.platform.db import session
from app.repos import connection
from app.repos.models import Repo

# Notes that hold only until the write has a result, and those that are about an edit and so need one.
_ABOUT_THE_FORECAST = ("old_mirror", "last_push_refused", "open_proposal")
_ABOUT_THE_EDIT = (
    *("side_effect", "inherited_by", "other_binding", "pins_value", "generated_file", "bot_marker"),
    *("uncertain_entry", "last_object", "suspended"),
)
# Keys of the notes on what the tracked branch held before it got the change.
_ABOUT_THE_OLD_FILES = tuple(f"conflicting_declaration.{variant}" for variant in ("value", "absent", "exists"))
# The reasons that say themselves what becomes of the change in the cluster.
_SAYS_THE_RISK = ("proposed", "proposal_closed", "not_planned", "partial_apply", "superseded")


@dataclass(frozen=True)
class FollowUpText:
    """One sentence on what followed, and the operation that it names."""

    kind: str
    said: Message
    operation: int | None = None


@dataclass
class Summary:
    operation: Operation

    @cached_property
    def missing(self) -> list[PlannedChange]:
        return self.operation.missing_changes

    @cached_property
    def ending(self) -> str | None:
        """What made a change that the repo never got stop mattering: a `FollowUpKind`, or "untracked"."""
        operation, outcome = self.operation, self.operation.outcome
        if outcome is None or outcome.state is State.REFLECTED or operation.proposed or self.missing:
            return None
        return next(filter(None, map(ending_of, operation.changes)), None)

    @property
    def reason(self) -> Message | None:
        """The repo half's reason, as far as it still holds."""
        operation, reflection = self.operation, self.operation.reflection
        if reflection is None or self.ending:
            return None
        if operation.proposed:
            is_live = not any(change.undone or change.follow_ups for change in operation.changes)
            waiting = message("proposed.waiting", branch=operation.branch, base=operation.tracked_branch)
            return reflection.reason if is_live else waiting
        blocked = next((change for change in self.missing if change.superseded_by), None)
        if blocked and reflection.state is State.WRITE_FAILED:
            return message("superseded", operation=blocked.superseded_by, object=blocked.identity)
        return reflection.reason

    @property
    def is_at_risk(self) -> bool:
        """Whether to add that the next reconcile can undo the change."""
        is_said = self.reason is None or self.reason.code in _SAYS_THE_RISK
        is_lost = bool(self.missing) and all(change.undone for change in self.missing)
        return self.operation.applies and not is_said and not is_lost

    @cached_property
    def follow_ups(self) -> list[FollowUpText]:
        """What happened to the changes while the repo lacked them."""
        found = []
        for change in self.operation.changes:
            if not change.is_reflected:
                found += [_as_text(change, each) for each in change.follow_ups or ()]
            if ending_of(change) == "untracked":
                found.append(FollowUpText("untracked", message("followed.untracked", object=change.identity)))
            elif change.undone and change.is_missing:
                found.append(FollowUpText("undone", message("followed.undone", object=change.identity)))
        return list({repr(follow_up): follow_up for follow_up in found}.values())

    @cached_property
    def reverted_by(self) -> list[int]:
        return [revert.id for revert in history.reverts_of(self.operation)] if self._may_be_reverted else []

    @cached_property
    def revert_obstacle(self) -> Message | None:
        return history.revert_obstacle(self.operation) if self._may_be_reverted else None

    @property
    def can_revert(self) -> bool:
        return self._may_be_reverted and self.revert_obstacle is None

    @property
    def _may_be_reverted(self) -> bool:
        operation = self.operation
        has_applied = any(change.result is Result.APPLIED and change.paths for change in operation.changes)
        return operation.applies and operation.status in FINISHED and has_applied

    @cached_property
    def notes(self) -> list[Message]:
        """The warnings from the cluster half and the repo half that bear on the operation as it stands."""
        operation, outcome = self.operation, self.operation.outcome
        if operation.status in (Status.STALE, Status.DISCARDED):
            return []
        found = [change.warning for change in operation.changes if change.warning]
        scaled = {note.params["object"] for note in found if note.code == "autoscaled"}
        forecast = operation.forecast.notes if operation.forecast else []
        found += [note for note in forecast if note.code != "autoscaled" or note.params["object"] not in scaled]
        declared = {(n.params["referrer"], n.params["target"]) for n in forecast if n.key == "dangling_reference"}
        found += [note for note in operation.referrers if _as_in_the_repo(note) not in declared]
        if outcome is None:
            return found
        if operation.write and operation.write.state in (WriteState.WRITTEN, WriteState.OVERTAKEN):
            found = [note for note in found if note.key not in _ABOUT_THE_OLD_FILES]
        over = (*_ABOUT_THE_FORECAST, *(() if outcome.files else _ABOUT_THE_EDIT))
        return [note for note in outcome.notes if note not in forecast] + [n for n in found if n.code not in over]

    @property
    def verbs_of_the_box(self) -> set[str]:
        """What the box covers. Once the repo has been read, that is only the changes which get an edit."""
        operation = self.operation
        if not (operation.reflect and operation.forecast and operation.base):
            return {change.verb for change in operation.repo_changes}
        rows = operation.forecast.rows
        return {row.verb for row in rows if results.is_written(row) and not results.was_there_already(row)}

    @cached_property
    def planners(self) -> list[User]:
        """Everyone who planned or replanned it, its creator first."""
        creator = self.operation.creator
        return [creator, *(session.get_one(User, each) for each in self.operation.planner_ids if each != creator.id)]

    @cached_property
    def repo(self) -> Repo | None:
        return service.repo_of(self.operation)

    @property
    def can_split(self) -> bool:
        return bool(changes_by_repo(self.operation))

    @property
    def pull_request_url(self) -> str | None:
        """Where to get an open proposal merged: its pull request, or else the page that opens one."""
        repo, proposal = self.repo if self.operation.proposed else None, self.operation.proposal
        if repo is None or proposal is None:
            return None
        return proposal.pull_request_url or connection.pull_request_url(repo, proposal.branch)

    @property
    def pull_request_state(self) -> str | None:
        """The provider's word, or "in_conflict". None without a pull request, or while its end is still to be read."""
        proposal = self.operation.proposal
        if proposal is None or proposal.has_ended_at_provider:
            return proposal.pull_request_state if proposal else None
        if proposal.state is not ProposalState.OPEN or proposal.pull_request_state is None:
            return None
        return "in_conflict" if proposal.is_in_conflict else proposal.pull_request_state

    @property
    def proposal_problems(self) -> list[Message]:
        """What keeps the proposal from its merge, and what the provider would not do."""
        operation, proposal, found = self.operation, self.operation.proposal, []
        if proposal is None:
            return []
        if operation.is_in_conflict:
            found.append(message("pull_request.conflict", branch=proposal.branch, base=operation.tracked_branch))
        if proposal.problem and proposal.pull_request_number:
            found.append(proposal.problem.leading_to("pull_request.not_read"))
        elif proposal.problem and operation.proposed:
            found.append(proposal.problem.leading_to("pull_request.not_opened", branch=proposal.branch))
        return found + (proposal.refusals if operation.proposed else [])

    @property
    def commit_url(self) -> str | None:
        commit = self.operation.commit
        return connection.commit_url(self.repo, commit) if self.repo and commit else None


def ending_of(change: PlannedChange) -> str | None:
    """Return why a change that the repo never got no longer needs a person, or None if it does or never did."""
    if change.is_reflected or change.operation.finished_at is None or change.is_missing:
        return None
    return "untracked" if change.unreflected else change.follow_ups[-1].kind if change.follow_ups else None


def changes_by_repo(operation: Operation) -> list[list[PlannedChange]]:
    """Return the changes for each repo, or nothing if splitting would not help."""
    groups: dict[str, list[PlannedChange]] = {}
    if operation.forecast and operation.can_replan:
        for change, row in zip(operation.changes, operation.forecast.rows, strict=True):
            if repos := results.needs_a_plan_for(row):
                groups.setdefault(repos, []).append(change)
    return list(groups.values()) if len(groups) > 1 else []


def all_missing() -> list[PlannedChange]:
    """Return the changes, in every cluster, that are applied but not in the repo."""
    unreflected = select(PlannedChange).where(PlannedChange.unreflected == true()).join(Operation)
    loading = contains_eager(PlannedChange.operation).options(
        lazyload(Operation.apply), lazyload(Operation.write), defer(Operation.forecast)
    )
    return [change for change in session.scalars(unreflected.options(loading)) if change.is_missing]


def _as_in_the_repo(referrer: Message) -> tuple[str, str]:
    """Return a live referrer and its target as the note on a declared one names them, without a namespace."""
    return re.sub(r" .*/", " ", referrer.params.get("object", "")), referrer.params.get("target", "")


def _as_text(change: PlannedChange, follow_up: FollowUp) -> FollowUpText:
    fields = ", ".join(filter(None, follow_up.paths))
    what = f"{change.identity} ({fields})" if fields else str(change.identity)
    if follow_up.kind is FollowUpKind.ACKNOWLEDGED:
        return FollowUpText(follow_up.kind, message("followed.acknowledged", what=what, user=follow_up.user))
    said = message(f"followed.{follow_up.kind}", what=what, operation=follow_up.operation)
    return FollowUpText(follow_up.kind, said, follow_up.operation)

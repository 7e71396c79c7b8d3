"""The states of an operation and of its records, and the only function that changes them.

An operation has a public `Status`. Its approval adds two records, the apply and the write to the repo, and the write
may wait on a proposal. `TRANSITIONS` lists where each state may lead.
"""

from enum import StrEnum
from typing import Any


class Status(StrEnum):
    PLANNING = "planning"
    PLANNED = "planned"
    INVALID = "invalid"
    APPLYING = "applying"
    REFLECTING = "reflecting"
    DONE = "done"
    STALE = "stale"
    APPLY_FAILED = "apply_failed"
    DISCARDED = "discarded"


class ApplyState(StrEnum):
    RUNNING = "running"
    APPLIED = "applied"
    PARTIAL = "partial"  # some changes were applied, or may have been
    NOT_APPLIED = "not_applied"


class WriteState(StrEnum):
    PENDING = "pending"  # the apply comes first
    QUEUED = "queued"
    UNCONFIRMED = "unconfirmed"  # given up, but a commit was sent and may yet turn up
    PROPOSED = "proposed"
    WRITTEN = "written"  # the tracked branch has all that there was to write
    OVERTAKEN = "overtaken"  # its proposal arrived, with later values in some of its fields
    UNWRITTEN = "unwritten"


class ProposalState(StrEnum):
    OPEN = "open"
    MERGED = "merged"
    CLOSED = "closed"
    WITHDRAWN = "withdrawn"  # by an operator, to make it afresh


State = Status | ApplyState | WriteState | ProposalState

AWAITING = (Status.PLANNING, Status.PLANNED)
BUSY = (Status.PLANNING, Status.APPLYING, Status.REFLECTING)
FINISHED = (Status.DONE, Status.APPLY_FAILED)

_NEW_PLAN = {Status.PLANNING, Status.PLANNED, Status.INVALID}

# For each kind of state: the current one -> those that may follow. None is a record that is just being made.
TRANSITIONS: dict[type[State], dict[Any, set[Any]]] = {
    Status: {
        None: _NEW_PLAN,
        Status.PLANNING: {*_NEW_PLAN, Status.APPLYING, Status.STALE, Status.DISCARDED},  # APPLYING by "Apply now"
        Status.PLANNED: {*_NEW_PLAN, Status.APPLYING, Status.STALE, Status.DISCARDED},
        Status.INVALID: {*_NEW_PLAN, Status.DISCARDED},
        Status.STALE: {*_NEW_PLAN, Status.DISCARDED},
        Status.APPLYING: {Status.REFLECTING, Status.DONE, Status.APPLY_FAILED, Status.STALE},
        Status.REFLECTING: {Status.DONE},
        Status.APPLY_FAILED: {*_NEW_PLAN, Status.DISCARDED, Status.APPLYING},  # APPLYING once a lost write is found
        Status.DONE: set(),
        Status.DISCARDED: set(),
    },
    ApplyState: {
        None: {ApplyState.RUNNING},
        ApplyState.RUNNING: {ApplyState.APPLIED, ApplyState.PARTIAL, ApplyState.NOT_APPLIED},
        ApplyState.PARTIAL: {ApplyState.RUNNING},
        ApplyState.NOT_APPLIED: {ApplyState.RUNNING},
        ApplyState.APPLIED: set(),
    },
    WriteState: {
        None: {WriteState.PENDING},
        WriteState.PENDING: {WriteState.QUEUED, WriteState.UNWRITTEN},
        WriteState.QUEUED: {WriteState.WRITTEN, WriteState.PROPOSED, WriteState.UNCONFIRMED, WriteState.UNWRITTEN},
        WriteState.UNCONFIRMED: {WriteState.WRITTEN, WriteState.PROPOSED, WriteState.UNWRITTEN},
        WriteState.PROPOSED: {WriteState.WRITTEN, WriteState.OVERTAKEN, WriteState.UNWRITTEN},
        WriteState.UNWRITTEN: {WriteState.WRITTEN, WriteState.PENDING},  # by a retry; once a lost write is found
        WriteState.OVERTAKEN: set(),
        WriteState.WRITTEN: set(),
    },
    ProposalState: {
        None: {ProposalState.OPEN},
        ProposalState.OPEN: {ProposalState.MERGED, ProposalState.CLOSED, ProposalState.WITHDRAWN},
        ProposalState.MERGED: {ProposalState.OPEN},  # a commit reached the branch just as it was merged
        ProposalState.CLOSED: {ProposalState.OPEN},
        ProposalState.WITHDRAWN: {ProposalState.OPEN},
    },
}


class IllegalTransition(Exception):
    """A fault in Yeke: nothing that a user does may lead to it."""


def may_move(current: State | None, to: State) -> bool:
    return to in TRANSITIONS[type(to)][current]


def move(record: Any, to: State) -> None:
    """Set an operation's status, or the state of one of its records."""
    attribute = "status" if isinstance(to, Status) else "state"
    current = getattr(record, attribute)
    if not may_move(current, to):
        raise IllegalTransition(f"{type(to).__name__} cannot go from {current} to {to}")
    setattr(record, attribute, to)

"""Keeps track, field by field, of what is applied but not in the repo. Cards, home and drift all read this record."""

from dataclasses import replace

from app.operations import history, notices
from app.operations.fields import overlaps_any
from app.operations.models import FollowUp, FollowUpKind, PlannedChange, Purpose, Result

_KINDS = {
    Purpose.CHANGE: FollowUpKind.CHANGED,
    Purpose.RETRY: FollowUpKind.RETRIED,
    Purpose.ADOPTION: FollowUpKind.ADOPTED,
}


def after_apply(change: PlannedChange) -> None:
    """Open a change that may be in the cluster, and let it take over the same fields from earlier ones."""
    change.unreflected = change.result is not Result.NOT_APPLIED and not change.skip_reason
    change.unreflected = bool(change.open_paths)
    if change.result is not Result.APPLIED:
        return
    operation = change.operation
    for earlier in history.unreflected_before(change):
        if operation.applies and earlier.operation_id == operation.origin_id:
            _settle(earlier, FollowUp(FollowUpKind.REVERTED, earlier.paths, operation.id))
        elif shared := [path for path in change.paths if overlaps_any(path, earlier.paths)]:
            _settle(earlier, FollowUp(_KINDS[operation.purpose], shared, operation.id))


def close(change: PlannedChange) -> None:
    """Note that the repo has the change."""
    change.unreflected = False


def overtake(change: PlannedChange, by: PlannedChange) -> None:
    """Close a proposed change that reached the tracked branch with a later one on top."""
    _settle(change, FollowUp(FollowUpKind.CHANGED, change.paths, by.operation_id))


def acknowledge(change: PlannedChange, paths: list[str], username: str) -> None:
    _settle(change, FollowUp(FollowUpKind.ACKNOWLEDGED, paths, user=username))


def withdraw_acknowledgement(change: PlannedChange, path: str) -> bool:
    """Open an acknowledged field again, unless the repo or a later change has settled it. Return whether it did."""
    follow_ups = change.follow_ups or []
    own = [each for each in follow_ups if each.kind is FollowUpKind.ACKNOWLEDGED and path in each.paths]
    if not own or change.is_reflected or any(overlaps_any(path, other.paths) for other in history.later(change)):
        return False
    rest = (replace(each, paths=[p for p in each.paths if p != path]) if each in own else each for each in follow_ups)
    change.follow_ups, change.unreflected = [each for each in rest if each.paths], True
    change.unreflected = bool(change.open_paths)
    return True


def found_in_repo(change: PlannedChange) -> None:
    """Close a change that someone has committed by hand."""
    _settle(change, FollowUp(FollowUpKind.FOUND_IN_REPO, change.open_paths))


def note_whether_undone(change: PlannedChange, undone: bool) -> None:
    is_news, change.undone = undone and not change.undone, undone
    if is_news:
        notices.if_undone(change.operation)


def _settle(change: PlannedChange, follow_up: FollowUp) -> None:
    if change.unreflected and follow_up not in (change.follow_ups or ()):
        change.follow_ups = [*(change.follow_ups or ()), follow_up]
        if not change.open_paths:
            change.unreflected = False

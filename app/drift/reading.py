"""One drift read: render the repo, compare the cluster with it, and store what was found."""

import time
from collections import defaultdict
from dataclasses import asdict
from datetime import datetime

import structlog
from sqlalchemy import delete, select, true

from app.bindings.checkouts import Checkouts
from app.bindings.models import Binding
from app.bindings.tools import tools_for
from app.clusters.connection import connect
from app.clusters.models import Cluster
from app.drift import notices, settling
from app.drift.autoscalers import Autoscalers
from app.drift.judging import Judge, ReadResult
from app.drift.models import Acknowledgement, Difference, DriftRead, acknowledged_value
from app.drift.scanning import Scan
from app.engine import mounts
from app.engine.survey import RETRY_SECONDS, survey
from app.hand_changes import records as hand_changes
from app.kube import Identity
from app.messages import Failure, Message, message
from app.operations import basis, history, settlement
from app.operations.commit.handover import Leftovers
from app.operations.models import Operation, PlannedChange
from app.platform import audit
from app.platform.db import session

PROGRESS_SECONDS = 0.5
_UNREAD = ("unreadable_file", "render_failed")

log = structlog.get_logger()


def read(cluster: Cluster, binding: Binding, record: DriftRead, started_at: datetime) -> None:
    """Raises `Failure` if nothing could be compared. The last writes are left for the caller to commit."""
    unreflected, kube = _unreflected(cluster), connect(cluster)
    kube.capabilities()  # fails while the cluster is down, before the repos are fetched
    checkouts = Checkouts.of_all(binding, ask_for_head=True)
    rests_on, scope, commit = basis.of(cluster), checkouts.scope(cluster), checkouts.heads.get(mounts.FIRST)
    _report(record, Message("step.rendering"))
    repo = survey(checkouts.tree(), scope, tools_for(binding), RETRY_SECONDS)
    findings = ReadResult(gaps=[(None, note) for note in repo.notes if note.code in _UNREAD])
    findings.gaps += [(None, why) for mount in scope.unreachable if (why := scope.why_unreachable([mount]))]
    is_rendered = not findings.gaps
    scan = Scan(kube, binding, findings.add_gap)
    total = scan.aim_at(repo, {identity: changes[0].api_version for identity, changes in unreflected.items()})
    judge = Judge(kube, repo, scan, unreflected, Autoscalers(kube, repo), findings, Leftovers(kube, cluster))
    _compare(judge, record, total)
    judge.judge_undeclared(_maybe_unpruned(binding, started_at), unless_deployed=False)
    judge.judge_undeclared(_known_as_undeclared(cluster, record.read_under(rests_on)), unless_deployed=True)
    hand_changes.after_drift_read(binding, repo, started_at, is_complete=is_rendered)
    record.gaps = [{"namespace": namespace, "why": asdict(why)} for namespace, why in findings.gaps]
    last_read_at, compared_nothing = record.read_under(rests_on), findings.gaps and not findings.seen
    if not (compared_nothing and last_read_at):
        with notices.of_what_is_new(cluster):
            _store(cluster, findings, unreflected, started_at, _still_standing(cluster, scan, findings, last_read_at))
            record.read_at, record.basis, record.commit = started_at, rests_on, commit
            record.compared = len(findings.seen)
    if compared_nothing:
        raise Failure("nothing_compared")


def _maybe_unpruned(binding: Binding, started_at: datetime) -> set[Identity]:
    """Return the objects whose creation or deletion was reflected lately.

    A reconciler may put a deleted object back before it has the commit, and then not prune it. Nor does it prune a new
    object whose commit was reverted before it ever saw it.
    """
    repo_ids = [part.repo_id for part in binding.parts]
    return {change.identity for change in history.recently_created_or_deleted(binding.cluster_id, repo_ids, started_at)}


def _known_as_undeclared(cluster: Cluster, last_read_at: datetime | None) -> set[Identity]:
    """Return the objects that were acknowledged as a whole or last found undeclared, whichever tool made them."""
    acknowledged = session.scalars(select(Acknowledgement).filter_by(cluster_id=cluster.id))
    found = {each.identity for each in acknowledged if not each.path}
    earlier = session.scalars(select(Difference).filter_by(cluster_id=cluster.id)) if last_read_at else ()
    return found | {each.identity for each in earlier if each.paths == [()] and each.declared is None}


def _still_standing(cluster: Cluster, scan: Scan, findings: ReadResult, last_read_at: datetime | None) -> list[int]:
    """Return the ids of the last read's differences that this one could not judge, and that no operation has met."""
    if last_read_at is None or not (scan.unlisted or findings.unjudged):
        return []
    since = Operation.finished_at.is_(None) | (Operation.finished_at >= last_read_at)
    applied = select(PlannedChange).where(PlannedChange.result.is_not(None)).join(Operation)
    met = {change.identity for change in session.scalars(applied.filter_by(cluster_id=cluster.id).where(since))}
    earlier = session.scalars(select(Difference).filter_by(cluster_id=cluster.id))
    unlisted = (each for each in earlier if each.identity in findings.unjudged or not scan.was_listed(each.identity))
    return [each.id for each in unlisted if each.identity not in findings.seen and each.identity not in met]


def _unreflected(cluster: Cluster) -> dict[Identity, list[PlannedChange]]:
    """Taken before the repo is fetched, so that what the repo is found to hold is newer than each of these."""
    finished = (Operation.cluster_id == cluster.id) & Operation.finished_at.is_not(None)
    changes: dict[Identity, list[PlannedChange]] = defaultdict(list)
    for change in session.scalars(
        select(PlannedChange).join(Operation).where(finished, PlannedChange.unreflected == true())
    ):
        changes[change.identity].append(change)
    return dict(changes)


def _compare(judge: Judge, record: DriftRead, total: int) -> None:
    reported = 0.0
    for done, pair in enumerate(judge.scan.pairs()):
        if time.monotonic() > reported + PROGRESS_SECONDS:
            _report(record, message("step.comparing", done=min(done, total), total=total))
            reported = time.monotonic()
        try:
            judge.judge(pair)
        except (TypeError, ValueError, LookupError, AttributeError, RecursionError):  # the rest is still compared
            log.exception("could not compare", object=str(pair.target.identity))
            judge.findings.add_gap(pair.target.identity.namespace, message("gap.fault", object=pair.target.identity))
    judge.judge_strays()


def _report(record: DriftRead, step: Message) -> None:
    record.step = step
    session.commit()


def _store(
    cluster: Cluster,
    findings: ReadResult,
    unreflected: dict[Identity, list[PlannedChange]],
    started_at: datetime,
    kept: list[int],
) -> None:
    older = select(Acknowledgement).filter_by(cluster_id=cluster.id).where(Acknowledgement.at < started_at)
    for each in session.scalars(older).all():
        found = findings.differences.get(each.identity)
        is_known = each.identity in findings.seen or not findings.gaps
        if is_known and settling.has_lapsed(each, found, each.identity in unreflected):
            session.delete(each)
        elif found and not each.path and each.value is True:
            each.value = acknowledged_value(found.live, ())
    for identity, difference in findings.differences.items():
        for change in unreflected.get(identity, ()):
            settlement.note_whether_undone(change, change.id in difference.undone)
    for change in findings.settled:
        settlement.found_in_repo(change)
        audit.record(
            None, "drift.found_in_repo", cluster.name, operation=change.operation_id, object=str(change.identity)
        )
    session.execute(delete(Difference).filter_by(cluster_id=cluster.id).where(Difference.id.not_in(kept)))
    for difference in findings.differences.values():
        difference.cluster_id = cluster.id
        session.add(difference)

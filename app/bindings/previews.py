"""Trying a binding out before it is saved, as a job that the dialog polls."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from flask_babel import gettext as _
from sqlalchemy import delete, select, update

from app.accounts.models import User
from app.bindings import candidates, coverage
from app.bindings.checkouts import Checkouts
from app.bindings.findings import EntryCandidate, PreviewFindings
from app.bindings.live_objects import LiveObjects
from app.bindings.models import Binding, Preview
from app.bindings.service import restored
from app.bindings.tools import tools_for
from app.clusters.connection import connect
from app.clusters.models import Cluster
from app.engine.survey import RETRY_SECONDS, survey
from app.messages import Failure, Message
from app.platform import leases
from app.platform.columns import showable
from app.platform.db import now, session
from app.platform.errors import NotFound
from app.platform.queue import enqueue, enqueue_now

JOB = "jobs.bindings.preview_binding"
GRACE = timedelta(seconds=5)  # for a worker to take the job
PATIENCE = timedelta(minutes=10)  # a job that is silent for longer has no worker
RANKING_SECONDS = 120  # after which the remaining candidates are listed without counts
INTERRUPTED = PreviewFindings(problem=Message("preview_interrupted"))


def start(actor: User, cluster: Cluster, draft: Binding) -> Preview:
    """Start a preview in place of the user's earlier preview, whose job then finds nothing to do."""
    session.execute(delete(Preview).filter_by(cluster_id=cluster.id, user_id=actor.id))
    preview = Preview(cluster_id=cluster.id, user_id=actor.id, draft=draft.stated)
    session.add(preview)
    session.flush()
    enqueue(JOB, preview.id, background=True)
    session.commit()
    return preview


def findings(cluster: Cluster, preview_id: int) -> PreviewFindings | None:
    """Return what the preview found, or None while its job is at work."""
    preview = _get(cluster, preview_id)
    if preview.findings is not None:
        return PreviewFindings.model_validate(preview.findings)
    return None if is_awaited(JOB, preview_id, _lease_name(preview_id), preview.started_at) else INTERRUPTED


def entry_candidates(cluster: Cluster, preview_id: int) -> list[EntryCandidate] | None:
    """Return the likely entries, best first, or None while the job is at work."""
    preview = _get(cluster, preview_id)
    if preview.candidates is not None:
        return [EntryCandidate.model_validate(each) for each in preview.candidates]
    return None if is_awaited(JOB, preview_id, _lease_name(preview_id), preview.started_at) else []


def is_awaited(job: str, row_id: int, lease: str, started_at: datetime) -> bool:
    """Return whether to go on polling, and enqueue the job again if it was lost: it matters only to whoever polls."""
    waited = now() - started_at
    if GRACE < waited <= PATIENCE and lease not in leases.live():
        enqueue_now(job, row_id, background=True)
    return waited <= PATIENCE


def _get(cluster: Cluster, preview_id: int) -> Preview:
    preview = session.get(Preview, preview_id)
    if preview is None or preview.cluster_id != cluster.id:
        raise NotFound(_("A newer preview has replaced this one."))
    return preview


def run(preview_id: int) -> None:
    with leases.held(_lease_name(preview_id)) as held:
        preview = session.get(Preview, preview_id)
        if not held or preview is None or preview.draft is None:
            return
        results: dict[str, Any] = {}

        def store(**more: Any) -> None:
            results.update(more)
            session.execute(update(Preview).filter_by(id=preview_id).values(showable(more)))
            session.commit()

        try:
            if not held.is_hopeless and "repo" in preview.draft:  # else it was started before an upgrade
                with suppress(NotFound):  # a repo was deleted meanwhile
                    cluster, binding = session.get_one(Cluster, preview.cluster_id), restored(preview.draft)
                    binding.cluster_id = cluster.id
                    _try_out(cluster, binding, store, partial(_exists, preview_id))
        except Failure as failure:
            store(findings=PreviewFindings(problem=failure.message).model_dump())
        finally:  # so that the dialog stops waiting after a fault, too
            store(**{"findings": INTERRUPTED.model_dump(), "candidates": []} | results, draft=None)


def _try_out(cluster: Cluster, binding: Binding, store: Callable[..., None], is_wanted: Callable[[], bool]) -> None:
    """Store the findings and the candidate entries, each as soon as it is known."""
    checkouts = Checkouts.of_all(binding, ask_for_head=True)
    tree, scope, tools = checkouts.tree(), checkouts.scope(cluster), tools_for(binding)
    live = LiveObjects(partial(connect, cluster), binding)

    def measure() -> None:
        store(findings=coverage.measure(survey(tree, scope, tools, RETRY_SECONDS), checkouts, live).model_dump())

    def rank() -> None:
        end = time.monotonic() + RANKING_SECONDS
        found = []
        with suppress(Failure):  # a repo that is too large to search whole may still be bound by a typed entry
            found = candidates.ranked(
                tree, scope, tools, live, cluster.name, lambda: time.monotonic() < end and is_wanted()
            )
        store(candidates=[each.model_dump() for each in found])

    # Until an entry is chosen, choosing one is the admin's next step.
    for step in (measure, rank) if binding.entries else (rank, measure):
        if is_wanted():
            step()


def _exists(preview_id: int) -> bool:
    return session.scalar(select(Preview.id).filter_by(id=preview_id)) is not None


def _lease_name(preview_id: int) -> str:
    return f"preview:{preview_id}"


def forget_old() -> None:
    session.execute(delete(Preview).where(Preview.started_at < now() - 6 * PATIENCE))
    session.commit()

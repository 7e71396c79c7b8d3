"""Trying a binding out before it is saved, as a job that the dialog polls."""

from datetime import timedelta

from flask_babel import gettext as _
from sqlalchemy import delete, update

from app.accounts.models import User
from app.bindings.coverage import try_out
from app.bindings.findings import Findings
from app.bindings.models import Binding, Preview
from app.bindings.service import FIELDS
from app.clusters.models import Cluster
from app.messages import Message
from app.platform import leases
from app.platform.db import now, session
from app.platform.errors import NotFound
from app.platform.queue import enqueue, enqueue_now
from app.repos.models import Repo

JOB = "jobs.bindings.preview_binding"
GRACE = timedelta(seconds=5)  # for the first ring to be answered
PATIENCE = timedelta(minutes=10)  # a preview that is silent for longer has no worker
INTERRUPTED = Findings(problem=Message("preview_interrupted"))


def start(actor: User, cluster: Cluster, draft: Binding) -> Preview:
    """Replaces the user's earlier preview, whose job then finds nothing to do."""
    session.execute(delete(Preview).filter_by(cluster_id=cluster.id, user_id=actor.id))
    preview = Preview(cluster_id=cluster.id, user_id=actor.id, draft={name: getattr(draft, name) for name in FIELDS})
    session.add(preview)
    session.flush()
    enqueue(JOB, preview.id, background=True)
    session.commit()
    return preview


def findings(cluster: Cluster, preview_id: int) -> Findings | None:
    """None while the job is at work. A lost job is rung for here, since a preview matters only to whoever polls it."""
    preview = session.get(Preview, preview_id)
    if preview is None or preview.cluster_id != cluster.id:
        raise NotFound(_("A newer preview has replaced this one."))
    if preview.findings is not None:
        return Findings.model_validate(preview.findings)
    waited = now() - preview.started_at
    if waited > PATIENCE:
        return INTERRUPTED
    if waited > GRACE and _lease_name(preview_id) not in leases.live():
        enqueue_now(JOB, preview_id, background=True)
    return None


def run(preview_id: int) -> None:
    with leases.held(_lease_name(preview_id)) as held:
        preview = session.get(Preview, preview_id)
        if not held or preview is None or preview.draft is None:
            return
        found = INTERRUPTED
        try:
            if not held.is_hopeless and (repo := session.get(Repo, preview.draft["repo_id"])):
                found = try_out(session.get_one(Cluster, preview.cluster_id), Binding(repo=repo, **preview.draft))
        finally:  # so that the dialog stops waiting after a fault, too
            session.execute(update(Preview).filter_by(id=preview_id).values(draft=None, findings=found.model_dump()))
            session.commit()


def _lease_name(preview_id: int) -> str:
    return f"preview:{preview_id}"


def forget_old() -> None:
    session.execute(delete(Preview).where(Preview.started_at < now() - 6 * PATIENCE))
    session.commit()

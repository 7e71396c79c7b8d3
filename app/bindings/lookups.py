"""Looks up a saved binding's sources, or those of one object. A job renders the repo, and the page polls for it."""

import json
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from flask_babel import gettext as _
from pydantic import BaseModel
from sqlalchemy import delete, or_, select, update

from app.bindings import source_tree
from app.bindings.checkouts import Checkouts
from app.bindings.findings import Origin, Origins, SourceTree
from app.bindings.models import Binding, Lookup
from app.bindings.previews import PATIENCE, is_awaited
from app.bindings.tools import tools_for
from app.clusters.connection import connect
from app.clusters.models import Cluster
from app.engine import missing
from app.engine.stage import Found
from app.engine.survey import Survey, survey
from app.kube import Change, Identity
from app.kube.name_hash import without_hash
from app.messages import Failure, Message
from app.platform import leases
from app.platform.columns import showable
from app.platform.db import now, session
from app.platform.errors import NotFound
from app.platform.queue import enqueue

JOB = "jobs.bindings.look_up_sources"
FRESH = timedelta(seconds=15)  # for so long an answer serves everyone who asks the same
ALL_SOURCES = ""


def subject_of(api_version: str, identity: Identity) -> str:
    return json.dumps([api_version, identity.kind, identity.namespace, identity.name])


def ask(binding: Binding, subject: str, job: str = JOB) -> Lookup:
    """Return a lookup that is fresh or under way, and start one if there is none."""
    question = _question(binding, subject)
    under_way = Lookup.answered_at.is_(None) & (Lookup.started_at > now() - PATIENCE)
    usable = select(Lookup).filter_by(**question).where(or_(under_way, Lookup.answered_at > now() - FRESH))
    if lookup := session.scalar(usable.order_by(Lookup.id.desc()).limit(1)):
        if lookup.answer is None:
            is_awaited(job, lookup.id, _lease_name(lookup.id), lookup.started_at)
        return lookup
    session.add(lookup := Lookup(**question))
    session.flush()
    enqueue(job, lookup.id, background=True)
    session.commit()
    return lookup


def last_answer(binding: Binding, subject: str) -> dict[str, Any] | None:
    answered = select(Lookup).filter_by(**_question(binding, subject)).where(Lookup.answered_at.is_not(None))
    lookup = session.scalar(answered.order_by(Lookup.id.desc()).limit(1))
    return lookup.answer if lookup else None


def _question(binding: Binding, subject: str) -> dict[str, Any]:
    return {"cluster_id": binding.cluster_id, "subject": subject, "basis": f"{binding.version} {binding.repo_versions}"}


def earlier_tree(cluster: Cluster, lookup_id: int) -> SourceTree:
    """Return the tree that a page was opened with, so that its further pages are of the same commit."""
    lookup = session.get(Lookup, lookup_id)
    if lookup is None or (lookup.cluster_id, lookup.subject) != (cluster.id, ALL_SOURCES) or lookup.answer is None:
        raise NotFound(_("This list is out of date. Load the page again."))
    return SourceTree.model_validate(lookup.answer)


def run(lookup_id: int, find: Callable[[Cluster, Binding, str], BaseModel] | None = None) -> None:
    """Answer a lookup, about sources unless `find` is given. Every answer may have a `problem`."""
    with leases.held(_lease_name(lookup_id)) as held:
        lookup = session.get(Lookup, lookup_id)
        if not held or lookup is None or lookup.answer is not None:
            return
        cluster = session.get_one(Cluster, lookup.cluster_id)
        answer: BaseModel = SourceTree(problem=Message("lookup_interrupted"))
        try:
            if cluster.binding and not held.is_hopeless:
                answer = (find or _answer)(cluster, cluster.binding, lookup.subject)
        except Failure as failure:
            answer = SourceTree(problem=failure.message)
        finally:  # so that the page stops waiting after a fault, too
            stored = {"answer": showable(answer.model_dump()), "answered_at": now()}
            session.execute(update(Lookup).filter_by(id=lookup_id).values(stored))
            session.commit()


def _answer(cluster: Cluster, binding: Binding, subject: str) -> SourceTree | Origins:
    checkouts = Checkouts.of_all(binding)
    repo = survey(checkouts.tree(), checkouts.scope(cluster), tools_for(binding))
    if subject == ALL_SOURCES:
        return source_tree.tree_of(repo, checkouts, source_tree.described(repo, binding).values())
    api_version, kind, namespace, name = json.loads(subject)
    identity = Identity(api_version.rpartition("/")[0], kind, namespace, name)
    if found := repo.find(identity) or _under_another_hash(repo, identity):
        return Origins(origins=[_origin(repo, each) for each in found])
    kube = connect(cluster)
    if live := kube.get(kube.kind(api_version, kind), namespace, name):
        missing.check_could_look(repo, identity, Change(live, live))
    return Origins(problem=missing.in_another_repo(repo, identity))


def _under_another_hash(repo: Survey, identity: Identity) -> list[Found]:
    """A commit renames a generated object at once, but the cluster follows only at the next reconcile."""
    stem = without_hash(identity.name, identity.kind)
    generated = (each for each in repo.of_kind(identity.kind) if each.declared.stem == stem != identity.name)
    return [each for each in generated if each.declared.identity.namespace == identity.namespace]


def _origin(repo: Survey, found: Found) -> Origin:
    chain = [source.name for source in found.source.lineage]
    return Origin(chain=chain, files=repo.deciding_files(found), pinned=found.source.pinned)


def _lease_name(lookup_id: int) -> str:
    return f"lookup:{lookup_id}"


def forget_old() -> None:
    session.execute(delete(Lookup).where(Lookup.started_at < now() - 6 * PATIENCE))
    session.commit()

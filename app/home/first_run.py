"""What remains between an empty portal and its first reflected change."""

from dataclasses import dataclass

from sqlalchemy import select

from app.clusters.models import Cluster
from app.operations.models import Operation
from app.platform.db import session
from app.platform.entitlement import gitops_licensed
from app.repos.models import Repo


@dataclass(frozen=True)
class FirstRun:
    """The steps of the setup, with the repo and the cluster that have come furthest."""

    repo: Repo | None
    cluster: Cluster | None
    done: dict[str, bool]  # by step, in order

    @property
    def next_step(self) -> str | None:
        return next((step for step, is_done in self.done.items() if not is_done), None)


def remaining() -> FirstRun | None:
    """Return the steps that are left, or None once the portal is set up. After that, the repo's page reports faults."""
    clusters = session.scalars(select(Cluster).filter_by(removed_at=None).order_by(Cluster.id))
    cluster = max(clusters, key=lambda each: each.binding is not None, default=None)
    binding = cluster.binding if cluster else None
    if binding and session.scalar(select(Operation.id).limit(1)):
        return None
    repos = [binding.repo] if binding else session.scalars(select(Repo).order_by(Repo.id))
    repo = max(repos, key=lambda each: sum(_repo_steps(each).values()), default=None)
    done = {"cluster": cluster is not None}
    if gitops_licensed():
        done = _repo_steps(repo) | done | {"binding": binding is not None}
    return None if all(done.values()) else FirstRun(repo, cluster, done)


def _repo_steps(repo: Repo | None) -> dict[str, bool]:
    if repo is None:
        return {"repo": False, "key": False, "test": False}
    return {"repo": True, "key": bool(repo.test.writable), "test": repo.test.status == "passed"}

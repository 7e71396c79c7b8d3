"""Fetches a binding's repos, and gives the engine one tree of them. One that is down does not stop the others."""

import time
from collections.abc import Iterator, Set
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

from app.adapters.cluster import ClusterError
from app.adapters.git import GitError, Mirror
from app.bindings.models import Binding, RepoPart
from app.clusters.connection import connect
from app.clusters.models import Cluster
from app.engine import mounts
from app.engine.scope import Capabilities, Scope
from app.engine.tree import Tree
from app.messages import Failure, Message
from app.repos import connection

PATIENCE = 10.0  # seconds for a repo of which there is an old copy

# Fetches that were given up on, with when they began. While one hangs, nobody starts another or waits for it anew.
_overdue: dict[Mirror, tuple[Future[str], float]] = {}
_capabilities: dict[tuple[int, str], Capabilities] = {}  # by cluster and version of its credential


@dataclass
class Checkouts:
    """Each mapping is by mount. A repo with a fault has a head too if there is an old copy of it."""

    binding: Binding
    heads: dict[str, str] = field(default_factory=dict)
    faults: dict[str, Message] = field(default_factory=dict)
    _mirrors: dict[str, Mirror] = field(default_factory=dict)

    @classmethod
    def of_all(cls, binding: Binding, *, ask_for_head: bool = False) -> Self:
        """Fetch every repo, however long that takes. Raises `Failure` if none answers.

        With `ask_for_head`, each remote is asked again which branch its HEAD means.
        """
        found = cls(binding)
        found._fetch(binding.mounts, None, ask_for_head=ask_for_head)
        if len(found.faults) == len(binding.parts):
            raise Failure.of(found.faults[mounts.FIRST])
        return found

    @classmethod
    def besides(cls, binding: Binding, repo_id: int | None, patience: float | None = None) -> Self:
        """Fetch the repos other than this one, whose tree the caller has."""
        found = cls(binding)
        others = {mount: part for mount, part in binding.mounts.items() if part.repo_id != repo_id}
        found._fetch(others, PATIENCE if patience is None else patience, ask_for_head=False)
        return found

    @classmethod
    def at_hand(cls, binding: Binding, but: int | None) -> Self:
        """Return the copies of the repos other than `but` as they are, without asking any remote."""
        found = cls(binding)
        for mount, part in binding.mounts.items():
            is_pinned = part.repo.host_key or not part.repo.address.is_ssh  # else the mirror would ask for the host key
            if is_pinned and part.repo_id != but:
                found._open(mount, part)
        return found

    def tree(self, instead: dict[str, Tree] | None = None) -> Tree:
        """Return the one tree, with these trees in place of their mounts' heads."""
        instead = instead or {}
        heads = {mount: self._mirrors[mount].tree(head) for mount, head in self.heads.items() if mount not in instead}
        return mounts.combined({mounts.FIRST: Tree.of({})} | heads | instead)

    def scope(self, cluster: Cluster) -> Scope:
        """Return the scope with the cluster's version and APIs, for charts that ask, as last known while it is down.

        Raises GitError if a remote's default branch is still unknown and cannot be asked for: without it, a declaration
        of the revision HEAD could pass for one of the tracked branch.
        """
        for mount, part in self.binding.mounts.items():
            if part.repo.default_branch is None and mount not in self.faults:
                connection.learn_default_branch(part.repo)
        with suppress(ClusterError):
            _capabilities[cluster.id, cluster.credential_version] = connect(cluster).capabilities()
        return self.last_scope(cluster)

    def last_scope(self, cluster: Cluster) -> Scope:
        """Return the scope without asking the cluster or a remote."""
        return self.binding.scope(_capabilities.get((cluster.id, cluster.credential_version)), self.faults)

    def trusting(self, mount: str) -> "Checkouts":
        """Return a copy without this repo's fault, for a caller that fetches that repo itself."""
        return replace(self, faults={other: why for other, why in self.faults.items() if other != mount})

    def history(self, files: Set[str], instead: dict[str, Tree]) -> Iterator[Tree]:
        """Yield the one tree as it was before each recent commit to these files, in the repos not in `instead`."""
        for mount in sorted(self.heads.keys() - instead.keys()):
            if own := {mounts.inside(file) for file in files if mounts.of(file) == mount}:
                earlier = self._mirrors[mount].history(self.heads[mount], own)
                yield from (self.tree(instead | {mount: tree}) for tree in earlier)

    def _open(self, mount: str, part: RepoPart) -> None:
        try:
            self._mirrors[mount] = connection.mirror(part.repo)
        except GitError as error:
            self.faults[mount] = error.message
        else:
            if head := self._mirrors[mount].head(part.repo.branch):
                self.heads[mount] = head

    def _fetch(self, parts: dict[str, RepoPart], patience: float | None, *, ask_for_head: bool) -> None:
        for mount, part in parts.items():
            self._open(mount, part)
        started = {mount: _start(mirror, parts[mount].repo.branch) for mount, mirror in self._mirrors.items()}
        for mount, (answer, since) in started.items():
            repo = parts[mount].repo
            left = None if patience is None or mount not in self.heads else since + patience - time.monotonic()
            try:
                self.heads[mount] = answer.result(left)
                if ask_for_head or repo.default_branch is None:
                    connection.learn_default_branch(repo)
            except TimeoutError:
                _overdue[self._mirrors[mount]] = answer, since
                self.faults[mount] = Message("unreachable.timeout", {"server": repo.address.server})
            except GitError as error:
                self.faults[mount] = error.message
            if mount in self.faults and repo.default_branch is None:  # its declarations could not be told apart
                self.heads.pop(mount, None)


def _start(mirror: Mirror, branch: str) -> tuple[Future[str], float]:
    if (earlier := _overdue.get(mirror)) and not earlier[0].done():
        return earlier
    _overdue.pop(mirror, None)
    pool = ThreadPoolExecutor(1)
    answer = pool.submit(mirror.fetch, branch)
    pool.shutdown(wait=False)
    return answer, time.monotonic()

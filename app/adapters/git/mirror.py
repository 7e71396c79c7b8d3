"""A bare copy of a remote's branches, shared by the threads and processes of one host. Losing it costs only time."""

import fcntl
import hashlib
import re
import shutil
import threading
import time
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from os import utime
from pathlib import Path
from typing import TypeVar

from cachetools import LRUCache

from app.adapters.git import commits
from app.adapters.git.address import full_ref, object_id
from app.adapters.git.command import Repository
from app.adapters.git.commits import Person
from app.adapters.git.conflicts import conflicting_files
from app.adapters.git.errors import GitError, LocalFault
from app.adapters.git.history import commits_between, recent_commits
from app.adapters.git.objects import BlobReader, TreeListing, read_listing
from app.adapters.git.transport import Access, Transport, Watcher
from app.engine.tree import Edits, Tree

T = TypeVar("T")
LISTINGS_KEPT = 8
IDLE_BRANCH_SECONDS = 24 * 3600


class Mirror:
    """The local bare copy of one remote. Every method may raise GitError."""

    def __init__(self, folder: Path, access: Access, watch: Watcher | None = None) -> None:
        self.folder = folder.absolute()
        self.access = access
        self._git = Repository(self.folder)
        self._remote = Transport(self._git, access, reuse=True, watch=watch)
        self._blobs = BlobReader(self._git)
        self._listings: LRUCache[str, TreeListing] = LRUCache(LISTINGS_KEPT)
        self._listings_lock = threading.Lock()
        self._branches: set[str] = set()  # what to fetch again after damage

    def remote_heads(self, *patterns: str) -> dict[str, str]:
        """Return the remote's commit for each branch that fits the names or globs, such as "yeke/*"; without any, for
        all.
        """
        return self._healing(lambda: self._remote.heads(*patterns))

    def default_branch(self) -> str:
        """Return the branch that the remote's HEAD names, or "" if it names none."""
        return self._healing(self._remote.default_branch)

    def stand_by(self) -> None:
        """Open a session with the remote ahead of need, so that the next `fetch(quick=True)` is quick."""
        with suppress(OSError):
            self._remote.stand_by()

    def fetch(self, branch: str, *, quick: bool = False) -> str:
        """Fetch a branch, and return its head.

        A session that stood by was let in earlier, so a quick answer does not show that the key still works.
        """
        sha = (quick and self._remote.quick_head(branch)) or self.remote_heads(branch).get(branch)
        if sha is None:
            self._branches.discard(branch)
            self._head_file(branch).unlink(missing_ok=True)
            raise self._remote.missing(branch)
        if self.head(branch) != sha:
            sha = self._healing(lambda: self._download(branch, unless_at=sha))
        with suppress(FileNotFoundError):
            utime(self._head_file(branch))
        return sha

    def head(self, branch: str) -> str | None:
        """Return where the branch was at the last fetch or push. The remote is not asked."""
        try:
            sha = object_id(self._head_file(branch).read_text().strip())
        except (OSError, ValueError):
            return None
        self._branches.add(branch)
        return sha

    def checked_at(self, branch: str) -> datetime | None:
        try:
            return datetime.fromtimestamp(self._head_file(branch).stat().st_mtime, UTC)
        except OSError:
            return None

    def tree(self, sha: str) -> Tree:
        blobs = self._listing(sha).blobs
        return Tree(blobs, lambda path: self._healing(lambda: self._blobs.read(blobs[path])))

    def history(self, head: str, files: Set[str]) -> Iterator[Tree]:
        """Yields the repo at `head`, and as it was before each recent commit to one of the files."""
        return map(self.tree, self._healing(lambda: recent_commits(self._git, object_id(head), files)))

    def commit(
        self,
        parent: str,
        edits: Edits,
        message: str,
        author: Person,
        committer: Person,
        signing_key: str | None = None,
        merging: Sequence[str] = (),
    ) -> str:
        """Create a commit, and return its id. It moves no branch, so commits can be stacked and then pushed at once.

        The commits in `merging` become further parents, ahead of `parent`. The edits are still made on `parent`.
        """
        listing = self._listing(parent)

        def write() -> str:
            tree = commits.write_tree(self._git, parent, listing, edits)
            return commits.write_commit(self._git, tree, [*merging, parent], message, author, committer, signing_key)

        sha = self._healing(write)
        self._remember(sha, commits.edited(listing, self.tree(parent), edits))
        return sha

    def push(self, sha: str, branch: str) -> str:
        """Push a commit to a branch, never by force, and return what the server said.

        Raises LostRace or Protected for those refusals.
        """
        try:
            said = self._healing(lambda: self._remote.push(sha, branch))
        except GitError:
            if not self._has(sha):
                raise LocalFault(f"commit {sha} was lost") from None
            raise
        with suppress(LocalFault, OSError), self._locked():  # the push stands, whatever happens to the mirror
            self._git.run("update-ref", self._writable_ref(branch), sha)
            self._tidy_now_and_then(sha)
        return said

    def delete(self, branch: str, sha: str) -> None:
        """Remove a branch at the remote. Raises LostRace if it is no longer at `sha`."""
        self._healing(lambda: self._remote.delete(branch, sha))

    def find_trailer(self, head: str, since: str | None, key: str, value: str) -> str | None:
        """Return the oldest commit after `since` with that trailer. An unknown `since` means all of history."""
        if not re.fullmatch(r"[\w-]+", key):
            raise ValueError(f"not a trailer's key: {key!r}")
        shape = f"--format=%H%n%(trailers:key={key},valueonly,unfold)"
        span = [object_id(head), *([f"^{since}"] if since and self._has(since) else [])]
        log = self._local("log", "-z", "--reverse", "--fixed-strings", f"--grep={value}", shape, *span)
        entries = (entry.split("\n") for entry in log.split("\0"))
        return next((sha for sha, *values in entries if value in values), None)

    def is_ancestor(self, ancestor: str, descendant: str) -> bool:
        """Return whether one commit is an ancestor of another, or the same commit."""
        question = ("merge-base", "--is-ancestor", object_id(ancestor), object_id(descendant))
        if self._healing(lambda: self._git.attempt(*question)).status == 0:
            return True  # the usual answer takes one process; any other may come from a damaged mirror
        self._local("cat-file", "-e", descendant)
        return self._has(ancestor) and not self._local("rev-list", "-1", ancestor, f"^{descendant}")

    def merge_base(self, one: str, other: str) -> str | None:
        """Return the latest commit that both descend from, if there is one."""
        self._local("cat-file", "-e", object_id(one))
        self._local("cat-file", "-e", object_id(other))
        return self._git.attempt("merge-base", one, other).out.decode().strip() or None

    def conflicts(self, ours: str, theirs: str) -> list[str]:
        """Return the files that would conflict in a merge of the two commits."""
        base = self.merge_base(ours, theirs)
        if base is None or base in (ours, theirs):
            return []
        return conflicting_files(self._git, self.tree(base), self.tree(ours), self.tree(theirs))

    def parent_of(self, sha: str) -> str | None:
        """Return a commit's first parent, or None if it has none or the mirror lacks it."""
        return next(iter(self._local("log", "-1", "--format=%P", sha).split()), None) if self._has(sha) else None

    def commits_since(self, since: str, head: str, files: Set[str]) -> list[str]:
        """Return a branch's own commits after `since` that changed one of the files, oldest first."""
        if not files or since == head or not self._has(since):
            return []
        return self._healing(lambda: commits_between(self._git, object_id(since), object_id(head), files))

    def forget_idle_branches(self, but: str) -> None:
        """Drop the local branches that nobody has asked for lately. Git's next tidying then drops their commits."""
        with suppress(OSError):
            for file in self._head_file(but).parent.iterdir():
                if file != self._head_file(but) and time.time() - file.stat().st_mtime > IDLE_BRANCH_SECONDS:
                    file.unlink()

    def _local(self, *args: str) -> str:
        return self._healing(lambda: self._git.run(*args))

    def _has(self, sha: str) -> bool:
        return self._git.attempt("cat-file", "-e", object_id(sha)).status == 0

    def _listing(self, sha: str) -> TreeListing:
        with self._listings_lock:
            listing = self._listings.get(sha)
        if listing is None:
            listing = self._healing(lambda: read_listing(self._git, sha))
            self._remember(sha, listing)
        return listing

    def _remember(self, sha: str, listing: TreeListing) -> None:
        with self._listings_lock:
            self._listings[sha] = listing

    def _download(self, branch: str, unless_at: str | None = None) -> str:
        with self._locked():
            if unless_at is None or self.head(branch) != unless_at:  # another worker may just have done it
                self._remote.fetch(branch, self._writable_ref(branch))
            sha = self.head(branch)
            if sha is None:
                raise LocalFault("the fetched branch was not stored")
            self._tidy_now_and_then(sha)
            return sha

    def _tidy_now_and_then(self, sha: str) -> None:
        if sha < "08":  # one commit in 32
            self._git.attempt("gc", "--auto", "--quiet")

    def _healing(self, action: Callable[[], T]) -> T:
        """Run an action, repairing the mirror and trying again if it is damaged.

        Damage shows in many ways, so any failure that is not understood is followed by a check.
        """
        try:
            if not (self.folder / "config").exists():
                self._rebuild_if_damaged()
            try:
                return action()
            except GitError as error:
                if error.message.key not in ("unreachable", "unreachable.mirror"):
                    raise
                if not self._rebuild_if_damaged() and not isinstance(error, LocalFault):
                    raise
            self._fetch_again()
            return action()
        except OSError as error:
            raise LocalFault(error.strerror or "timed out") from error

    def _rebuild_if_damaged(self) -> bool:
        with self._locked():
            if (self.folder / "config").exists() and not self._git.attempt("fsck", "--no-dangling").status:
                return False
            shutil.rmtree(self.folder, ignore_errors=True)
            self._git.create()
            return True

    def _fetch_again(self) -> None:
        heads = self._remote.heads() if self._branches else {}
        self._branches &= heads.keys()
        for branch in tuple(self._branches):
            self._download(branch, unless_at=heads.get(branch))

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with Path(f"{self.folder}.lock").open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def _writable_ref(self, branch: str) -> str:
        """Return a branch's local ref, after removing a stale lock file from it.

        Call it only under the mirror's lock, where git's own lock file can only be a crash's leftover.
        """
        Path(f"{self._head_file(branch)}.lock").unlink(missing_ok=True)
        return str(self._head_file(branch).relative_to(self.folder))

    def _head_file(self, branch: str) -> Path:
        """Return the file that records a branch's head.

        The name is hashed, since "a" and "a/b" may each have been a branch, and some disks ignore case.
        """
        return self.folder / "refs" / "heads" / hashlib.sha256(full_ref(branch).encode()).hexdigest()[:32]

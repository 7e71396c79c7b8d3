"""Finds a repo's recent commits, one of which a reconciler may still be deploying."""

from collections.abc import Iterator, Set
from pathlib import Path

from app.adapters.git.command import Repository
from app.adapters.git.errors import LocalFault
from app.adapters.git.objects import BlobReader, read_listing
from app.engine.tree import Tree

RECENT_COMMITS, RECENT_DAYS = 10, 30


def recent_commits(repository: Repository, head: str, files: Set[str]) -> list[str]:
    """Returns `head`, and the commit before each recent one that changed one of the files."""
    limits = (f"--max-count={RECENT_COMMITS}", f"--since={RECENT_DAYS} days ago")
    log = _log(repository, head, files, "--format=%P", *limits)
    return [head, *(line.split()[0] for line in log if line)]


def commits_between(repository: Repository, since: str, head: str, files: Set[str]) -> list[str]:
    """Returns the first-parent commits after `since` that changed one of the files, oldest first."""
    return _log(repository, f"{since}..{head}", files, "--format=%H", "--reverse")


def _log(repository: Repository, revisions: str, files: Set[str], *options: str) -> list[str]:
    listed = "".join(f"{line}\n" for line in (revisions, "--", *sorted(file for file in files if "\n" not in file)))
    stdin = listed.encode(errors="surrogateescape")
    return repository.run("log", "--first-parent", *options, "--stdin", stdin=stdin).splitlines()


def of_working_tree(folder: Path, files: Set[str]) -> Iterator[Tree]:
    """Yields the recent states of a checkout. One without commits has none."""
    repository = Repository(folder.absolute() / ".git")
    try:
        commits = recent_commits(repository, repository.run("rev-parse", "--verify", "HEAD").strip(), files)
    except LocalFault:
        return
    reader = BlobReader(repository)
    for commit in commits:
        blobs = read_listing(repository, commit).blobs
        yield Tree(blobs, lambda path, blobs=blobs: reader.read(blobs[path]))  # type: ignore[misc]

"""Builds a commit from a parent and some edits, with no index or checkout."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import NamedTuple

from app.adapters import programs
from app.adapters.git import scratch
from app.adapters.git.address import object_id
from app.adapters.git.command import Repository
from app.adapters.git.errors import GitError
from app.adapters.git.objects import FILE, LINK, SUBMODULE, TreeListing
from app.engine.tree import Edits, Tree


class Person(NamedTuple):
    name: str
    email: str


def write_tree(repository: Repository, parent: str, listing: TreeListing, edits: Edits) -> str:
    """Write the parent's tree with the edits made, and return its id.

    fast-import makes a throw-away commit, and no ref; only its tree is used.
    """
    stream = [
        b"commit refs/draft\nmark :1\ncommitter Yeke <> 0 +0000\ndata 0\n",
        f"from {object_id(parent)}\n".encode(),
    ]
    for path, content in sorted(edits.items(), key=lambda edit: edit[1] is not None):
        _check_path(path, listing)
        if content is None:
            stream.append(b"D %b\n" % quoted(path))
        elif listing.modes.get(path) == LINK:
            raise GitError("push_refused.path", path=path)  # the content would become the link's target
        else:
            mode = listing.modes.get(path, FILE).encode()
            stream.append(b"M %b inline %b\ndata %d\n%b\n" % (mode, quoted(path), len(content), content))
    stream.append(b"\nget-mark :1\nreset refs/draft\n\ndone\n")
    return repository.run("fast-import", "--quiet", "--done", stdin=b"".join(stream)).strip() + "^{tree}"


def write_commit(
    repository: Repository,
    tree: str,
    parents: Sequence[str],
    message: str,
    author: Person,
    committer: Person,
    signing_key: str | None,
) -> str:
    env = _identity("AUTHOR", author) | _identity("COMMITTER", committer)
    text = (message.replace("\0", "").rstrip("\n") + "\n").encode(errors="replace")
    with ExitStack() as files:
        flags, settings = [], {}
        if signing_key:
            flags = ["-S" + files.enter_context(scratch.secret_file(signing_key))]
            settings = {"gpg.format": "ssh", "gpg.ssh.program": str(programs.find("ssh-keygen"))}
        flags += [flag for parent in parents for flag in ("-p", object_id(parent))]
        return repository.run("commit-tree", *flags, tree, stdin=text, env=env, settings=settings).strip()


def edited(listing: TreeListing, tree: Tree, edits: Edits) -> TreeListing:
    """Return the listing after the edits, without asking git for it."""
    blobs = tree.edited(edits).blobs
    return TreeListing(
        blobs, {path: mode for path, mode in listing.modes.items() if path in blobs or mode == SUBMODULE}
    )


def _check_path(path: str, listing: TreeListing) -> None:
    """Refuse a path that collides with an existing entry of another type.

    fast-import would silently replace a folder by a file, or a file, link or submodule by a folder.
    """
    if path in listing.blobs:
        return
    is_malformed = "\0" in path or any(part.lower() in ("", ".", "..", ".git") for part in path.split("/"))
    above = [str(folder) for folder in PurePosixPath(path).parents]
    is_taken = any(name in listing.blobs or name in listing.modes for name in (path, *above))
    if is_malformed or is_taken or any(name.startswith(f"{path}/") for name in (*listing.blobs, *listing.modes)):
        raise GitError("push_refused.path", path=path)


def quoted(path: str) -> bytes:
    return b'"%b"' % re.sub(rb'["\\\n]', lambda match: b"\\%03o" % match[0][0], path.encode(errors="surrogateescape"))


def _identity(role: str, person: Person) -> dict[str, str]:
    name, email = (re.sub(r"[\x00-\x1f<>]", " ", text).strip() for text in person)
    if not name.strip(" .,:;\"\\'"):  # git strips these, and refuses an empty name
        name = email or "unknown"
    return {f"GIT_{role}_NAME": name, f"GIT_{role}_EMAIL": email}

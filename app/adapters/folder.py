"""Reads a folder on disk as a tree, and writes edits back to it."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from app.adapters import programs
from app.engine.tree import Blob, Edits, Tree


def system_name(name: str) -> str:
    """Convert a repo's path, which is UTF-8 whatever the locale, to the string that names it on this system."""
    return os.fsdecode(name.encode(errors="surrogateescape"))


def repo_name(name: str) -> str:
    """Convert a path from the system or the command line to the repo's UTF-8."""
    return os.fsencode(name).decode(errors="surrogateescape")


def read_tree(folder: Path) -> Tree:
    """Return a folder as a tree.

    A file is read only when it is needed, so its status stands in for a hash. Links are not followed.
    """

    def read(path: str) -> bytes:
        file = folder / system_name(path)
        return os.fsencode(file.readlink()) if blobs[path].is_link else file.read_bytes()

    blobs = {repo_name(path): blob for path, blob in _blobs(str(folder), "")}
    return Tree(blobs, read)


def origin_and_branch(folder: Path) -> tuple[str, str]:
    """Returns what git says of a checkout. Either is empty where it has none, as are both for any other folder."""

    def said(*arguments: str) -> str:
        command = [str(programs.find("git")), f"--git-dir={folder / '.git'}", *arguments]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
        return done.stdout.decode(errors="replace").strip()

    if not (folder / ".git").exists():
        return "", ""
    return said("config", "--get", "remote.origin.url"), said("symbolic-ref", "--quiet", "--short", "HEAD")


def write_edits(folder: Path, edits: Edits) -> None:
    """Write the edits to the folder.

    Everything is written beside its target first, so that a full disk leaves the files as they were.
    """
    drafts = {folder / system_name(path): content for path, content in edits.items() if content is not None}
    try:
        for target, content in drafts.items():
            _write_draft(target, content)
        for target in drafts:
            _draft_of(target).replace(target)
    finally:
        for target in drafts:
            _draft_of(target).unlink(missing_ok=True)
    for path in (path for path, content in edits.items() if content is None):
        _remove(folder, Path(system_name(path)))


def _blobs(folder: str, prefix: str) -> Iterator[tuple[str, Blob]]:
    with os.scandir(folder) as scan:
        entries = [entry for entry in scan if entry.name != ".git"]
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from _blobs(entry.path, f"{prefix}{entry.name}/")
        elif entry.is_symlink() or entry.is_file():
            status = entry.stat(follow_symlinks=False)
            stamp = f"{status.st_dev}:{status.st_ino}:{status.st_ctime_ns}:{status.st_size}"
            yield prefix + entry.name, Blob(stamp, status.st_size, entry.is_symlink())


def _draft_of(target: Path) -> Path:
    return target.with_name(f".{target.name}.yeke")


def _write_draft(target: Path, content: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    _draft_of(target).unlink(missing_ok=True)
    _draft_of(target).write_bytes(content)
    if target.exists():
        shutil.copymode(target, _draft_of(target))


def _remove(folder: Path, path: Path) -> None:
    """Remove a file and, as git would, the folders that this leaves empty."""
    (folder / path).unlink()
    for parent in path.parents[:-1]:
        if not any((folder / parent).iterdir()):
            (folder / parent).rmdir()

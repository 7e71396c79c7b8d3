"""Finds the files in which two branches conflict. `git merge-tree` could tell too, but only from git 2.38 on."""

import tempfile
from pathlib import Path

from app.adapters.git.command import Repository
from app.engine.tree import Tree


def conflicting_files(repository: Repository, base: Tree, ours: Tree, theirs: Tree) -> list[str]:
    """Return the files that both changed since `base`, and that git cannot merge line by line."""
    trees, found = (ours, base, theirs), []
    for path in sorted(ours.blobs.keys() | theirs.blobs.keys()):
        blobs = [tree.blobs.get(path) for tree in trees]
        if len(set(blobs)) == 3 and (None in blobs or not _merges(repository, [tree.read(path) for tree in trees])):
            found.append(path)
    return found


def _merges(repository: Repository, versions: list[bytes]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for file, content in zip(files, versions, strict=True):
            file.write_bytes(content)
        return repository.attempt("merge-file", "--quiet", *map(str, files)).status == 0

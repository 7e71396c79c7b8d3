"""Several repos as one tree. The first is at its top, and each further one is mounted in a folder such as `<platform>`.

A declaration in one repo can then read another like any folder. No path leads from one repo into another, and what lies
under "." is only the first repo.
"""

import re
from collections.abc import Mapping

from app.engine.tree import Tree

FIRST = "."


def folder_for(name: str) -> str:
    """Returns a folder that names the repo in messages. Repos hardly have such a folder, since Windows forbids it."""
    return "<" + re.sub(r"[^\w.-]+", "-", name) + ">"


def of(path: str) -> str:
    """Returns the top of the repo that the path lies in."""
    return first if path.startswith("<") and (first := path.partition("/")[0]).endswith(">") else FIRST


def inside(path: str) -> str:
    """Returns the path from the top of its own repo."""
    return path if of(path) == FIRST else path.partition("/")[2] or "."


def outside(mount: str, path: str) -> str:
    """Returns the path in the one tree of a path from a repo's own top."""
    return path if mount == FIRST else mount if path == "." else f"{mount}/{path}"


def combined(trees: Mapping[str, Tree]) -> Tree:
    """Returns one tree of these, each given by its mount."""
    if trees.keys() == {FIRST}:
        return trees[FIRST]
    blobs = {path: blob for path, blob in trees[FIRST].blobs.items() if of(path) == FIRST}
    for mount in trees.keys() - {FIRST}:
        blobs |= {f"{mount}/{path}": blob for path, blob in trees[mount].blobs.items()}
    return Tree(blobs, lambda path: trees[of(path)].read(inside(path)))

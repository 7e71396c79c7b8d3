"""A three-way merge of files, line by line. Unlike git's, it takes changes to neighbouring lines."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from app.engine.tree import Edits, Tree
from app.yamltext.data import common_ends


class MergeConflict(Exception):
    """Both sides changed the same lines."""


class _Hunk(NamedTuple):
    """Replaces the base's lines from `start` up to `end`."""

    start: int
    end: int
    lines: tuple[bytes, ...]


def changed_paths(old: Tree, new: Tree) -> set[str]:
    return {path for path, _ in old.key ^ new.key}


def replayed(old: Tree, new: Tree, onto: Tree) -> Edits:
    """Returns the edits that make in `onto` the change that leads from `old` to `new`. Raises `MergeConflict`."""
    edits = {}
    for path in sorted(changed_paths(old, new)):
        if any(path in tree.blobs and tree.blobs[path].is_link for tree in (new, onto)):
            raise MergeConflict(path)
        base, theirs, ours = (tree.read(path) if path in tree.blobs else None for tree in (old, new, onto))
        if (merged := _merged(base, ours, theirs)) != ours:
            edits[path] = merged
    return edits


def _merged(base: bytes | None, ours: bytes | None, theirs: bytes | None) -> bytes | None:
    if ours in (base, theirs):
        return theirs
    if base is None or ours is None or theirs is None:
        raise MergeConflict
    lines, merged, last = _lines(base), list[bytes](), _Hunk(-1, 0, ())
    for hunk in sorted({*_hunks(lines, _lines(ours)), *_hunks(lines, _lines(theirs))}):
        both_insert_here = last.start == hunk.end  # nothing says which comes first
        if hunk.start < last.end or both_insert_here:
            raise MergeConflict
        merged += [*lines[last.end : hunk.start], *hunk.lines]
        last = hunk
    merged += lines[last.end :]
    if not all(line.endswith(b"\n") for line in merged[:-1]):
        raise MergeConflict
    return b"".join(merged)


def _lines(content: bytes) -> list[bytes]:
    return re.findall(rb"[^\n]*\n|[^\n]+", content)


def _hunks(old: list[bytes], new: list[bytes]) -> Iterator[_Hunk]:
    head, tail = common_ends(old, new)
    a, b = old[head : len(old) - tail], new[head : len(new) - tail]
    for tag, i, j, k, m in SequenceMatcher(None, a, b, autojunk=len(a) > 2000).get_opcodes():
        if tag == "replace" and j - i == m - k:  # line by line, so that both sides may have changed one of them alike
            yield from (_Hunk(head + i + n, head + i + n + 1, (b[k + n],)) for n in range(j - i))
        elif tag != "equal":
            yield _Hunk(head + i, head + j, tuple(b[k:m]))

"""The repo diff as git shows it, with Secret values hidden in changed lines and context alike."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence

from app.engine import hiding, mounts
from app.engine.sources.graph import Graph
from app.messages import Failure
from app.yamltext.data import common_ends

CONTEXT = 3
Opcode = tuple[str, int, int, int, int]


def unified(before: Graph, after: Graph, paths: Sequence[str]) -> str:
    return "".join(line for path in paths for line in _file_diff(before, after, path))


def lines_of(text: str) -> list[str]:
    """Splits a text into lines. Only a line feed ends a line, as for git."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def hunks(old: list[str], new: list[str]) -> Iterator[list[Opcode]]:
    """Yields the hunks of a diff.

    The common start and end are set aside first, since the matcher is slow on long files.
    """
    head, tail = (max(length - CONTEXT, 0) for length in common_ends(old, new))
    a, b = old[head : len(old) - tail], new[head : len(new) - tail]
    for group in difflib.SequenceMatcher(None, a, b, autojunk=len(a) > 2000).get_grouped_opcodes(CONTEXT):
        yield [(tag, i + head, j + head, k + head, m + head) for tag, i, j, k, m in group]


def _file_diff(before: Graph, after: Graph, path: str) -> Iterator[str]:
    existed, exists = (path in graph.workspace.tree.blobs for graph in (before, after))
    name = mounts.inside(path)
    yield f"diff --git a/{name} b/{name}\n"
    if existed != exists:
        yield f"{'new' if exists else 'deleted'} file mode 100644\n"
    try:
        (old, old_shown), (new, new_shown) = (_lines(graph, path) for graph in (before, after))
    except Failure:
        yield f"Binary files a/{name} and b/{name} differ\n"
        return
    yield f"--- {f'a/{name}' if existed else '/dev/null'}\n+++ {f'b/{name}' if exists else '/dev/null'}\n"
    for hunk in hunks(old, new):
        yield f"@@ -{_range(hunk[0][1], hunk[-1][2])} +{_range(hunk[0][3], hunk[-1][4])} @@\n"
        for tag, i, j, k, m in hunk:
            if tag == "equal":  # hidden on one side is hidden
                pairs = zip(old[i:j], old_shown[i:j], new_shown[k:m], strict=True)
                yield from _marked(" ", (a if a != line else b for line, a, b in pairs))
            else:
                yield from (*_marked("-", old_shown[i:j]), *_marked("+", new_shown[k:m]))


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _marked(mark: str, lines: Iterable[str]) -> Iterator[str]:
    return (mark + line + ("" if line.endswith("\n") else "\n\\ No newline at end of file\n") for line in lines)


def _lines(graph: Graph, path: str) -> tuple[list[str], list[str]]:
    """Returns a file's lines as they are, and as they are shown."""
    workspace = graph.workspace
    if path not in workspace.tree.blobs:
        return [], []
    text, readers = workspace.text(path), set(graph.readers.get(path, ()))
    fed = {source: render for source, render in graph.renders.items() if not readers.isdisjoint(source.lineage)}
    return lines_of(text), lines_of(hiding.shown(workspace, path, text, fed))

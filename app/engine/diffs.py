"""The repo diff as git shows it, with Secret values hidden in changed lines and context alike."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from app.engine import yamltext
from app.engine.layout import Source
from app.engine.layouts import layout_named
from app.engine.objects import MASK, Obj, is_secret
from app.engine.objects.masking import secret_paths
from app.engine.objects.reading import Inner, members
from app.engine.workspace import Workspace
from app.messages import Failure

CONTEXT = 3
_COMMENT = re.compile(r"(?<![^\s\ufeff])# *([^\r\n]+)")
_NEXT_DOCUMENT = re.compile(r"^---", re.MULTILINE)
Opcode = tuple[str, int, int, int, int]


def unified(before: Workspace, after: Workspace, paths: Sequence[str], sources: Sequence[Source]) -> str:
    return "".join(line for path in paths for line in _file_diff(before, after, path, sources))


def lines_of(text: str) -> list[str]:
    """Only a line feed ends a line, as for git."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def hunks(old: list[str], new: list[str]) -> Iterator[list[Opcode]]:
    """The common start and end are set aside first, since the matcher is slow on long files."""
    head = _common(old, new)
    tail = max(_common(old[head:][::-1], new[head:][::-1]) - CONTEXT, 0)
    head = max(head - CONTEXT, 0)
    a, b = old[head : len(old) - tail], new[head : len(new) - tail]
    for group in difflib.SequenceMatcher(None, a, b, autojunk=len(a) > 2000).get_grouped_opcodes(CONTEXT):
        yield [(tag, i + head, j + head, k + head, m + head) for tag, i, j, k, m in group]


def _common(a: list[str], b: list[str]) -> int:
    return next((n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def _file_diff(before: Workspace, after: Workspace, path: str, sources: Sequence[Source]) -> Iterator[str]:
    existed, exists = path in before.tree.blobs, path in after.tree.blobs
    yield f"diff --git a/{path} b/{path}\n"
    if existed != exists:
        yield f"{'new' if exists else 'deleted'} file mode 100644\n"
    try:
        (old, old_shown), (new, new_shown) = (_lines(workspace, path, sources) for workspace in (before, after))
    except Failure:
        yield f"Binary files a/{path} and b/{path} differ\n"
        return
    yield f"--- {f'a/{path}' if existed else '/dev/null'}\n+++ {f'b/{path}' if exists else '/dev/null'}\n"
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


def _lines(workspace: Workspace, path: str, sources: Sequence[Source]) -> tuple[list[str], list[str]]:
    """As they are, and as they are shown."""
    if path not in workspace.tree.blobs:
        return [], []
    text = workspace.text(path)
    spans = [*_manifest_spans(workspace, path, text)]
    spans += [span for source in sources for span in layout_named(source.layout).secret_spans(workspace, source, path)]
    return lines_of(text), lines_of(_hidden(text, spans))


def _manifest_spans(workspace: Workspace, path: str, text: str) -> Iterator[tuple[int, int]]:
    try:
        documents = workspace.documents(path) if "Secret" in text or "last-applied" in text else []
    except Failure:
        return
    for number, document in enumerate(documents):
        for inner, member in (found for listed in members(document) for found in _with_wrapped_secrets(*listed)):
            for part in {secret if secret[0] == "metadata" else secret[:1] for secret in secret_paths(member)}:
                yield from yamltext.value_spans(text, number, (*inner, *part))
            if is_secret(member):
                values = yamltext.value_spans(text, number, inner)
                yield from comments_among(text, [(_start_of_comments_above(text, values), 0), *values])


def _with_wrapped_secrets(inner: Inner, value: Any, is_member: bool = True) -> Iterator[tuple[Inner, Obj]]:
    """A template, a policy or a release's values may hold a whole Secret."""
    if isinstance(value, dict) and (is_member or (is_secret(value) and next(secret_paths(value), None))):
        yield inner, value
    children = enumerate(value) if isinstance(value, list) else value.items() if isinstance(value, dict) else ()
    for step, child in children:
        yield from _with_wrapped_secrets((*inner, step), child, is_member=False)


def _start_of_comments_above(text: str, values: list[tuple[int, int]]) -> int:
    lines = lines_of(text[: text.rfind("\n", 0, values[0][0]) + 1])
    while lines and lines[-1].lstrip("\ufeff \t\r\n")[:1] in ("#", ""):
        lines.pop()
    return sum(map(len, lines))


def comments_among(text: str, values: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """People note the decoded or the former value beside an encoded one."""
    beyond = _NEXT_DOCUMENT.search(text, values[-1][1]) if values else None
    comments = _COMMENT.finditer(text, values[0][0] if values else 0, beyond.start() if beyond else len(text))
    return (comment.span(1) for comment in comments)


def _hidden(text: str, spans: list[tuple[int, int]]) -> str:
    """Keeps every line break and indent, so that the lines still pair up."""
    parts, done = [], 0
    for start, end in sorted(spans):
        if end > done:
            parts += [text[done : max(start, done)], re.sub(r"\S[^\r\n]*", MASK, text[max(start, done) : end])]
            done = end
    return "".join(parts) + text[done:]

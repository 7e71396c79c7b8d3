"""A file's text as a diff may show it: without Secret values, and without the comments among them."""

import re
from collections.abc import Iterator, Mapping

from app import yamltext
from app.engine.stage import Render, Source
from app.engine.workspace import Workspace
from app.kube import MASK, is_secret
from app.kube.masking import holders, own_secret_paths
from app.kube.reading import members
from app.messages import Failure

Span = tuple[int, int]

_COMMENT = re.compile(r"(?<![^\s\ufeff])# *([^\r\n]+)")
_NO_VALUE = re.compile(r"[\ufeff\s-]*(?:[^\s#]+:|name: \S+)?\s*(?:#.*)?\s*")
_NEXT_DOCUMENT = re.compile(r"^---", re.MULTILINE)


def shown(workspace: Workspace, path: str, text: str, renders: Mapping[Source, Render]) -> str:
    """Returns the text with masks. `renders` are of the sources whose inputs the file may hold."""
    spans = [*_manifest_spans(workspace, path, text)]
    for source, render in renders.items():
        for back, stage in enumerate(reversed(source.stages)):
            spans += stage.secret_spans(workspace, source, render.back(back), path)
    return _hidden(text, spans)


def _manifest_spans(workspace: Workspace, path: str, text: str) -> Iterator[Span]:
    try:
        documents = workspace.documents(path) if "Secret" in text or "last-applied" in text else []
    except Failure:
        return
    for number, document in enumerate(documents):
        found = (((*at, *inner), obj) for at, member in members(document) for inner, obj in holders(member))
        for inner, obj in ((inner, obj) for inner, obj in found if isinstance(obj, dict)):
            for part in {secret if secret[0] == "metadata" else secret[:1] for secret in own_secret_paths(obj)}:
                yield from yamltext.value_spans(text, number, (*inner, *part))
            if is_secret(obj):
                values = yamltext.value_spans(text, number, inner)
                yield from comments_among(text, [(_start_of_comments_above(text, values), 0), *values])


def comments_among(text: str, values: list[Span]) -> Iterator[Span]:
    """Yields the comments among secret values. People note the decoded or the former value beside an encoded one."""
    beyond = _NEXT_DOCUMENT.search(text, values[-1][1]) if values else None
    comments = _COMMENT.finditer(text, values[0][0] if values else 0, beyond.start() if beyond else len(text))
    return (comment.span(1) for comment in comments)


def comments_above(text: str, start: int) -> Iterator[Span]:
    """Yields the comments from the nearest value above a position down to it, past keys that only open a map."""
    end = top = text.rfind("\n", 0, start) + 1
    while top and _NO_VALUE.fullmatch(text, above := text.rfind("\n", 0, top - 1) + 1, top):
        top = above
    return (comment.span(1) for comment in _COMMENT.finditer(text, top, end))


def _start_of_comments_above(text: str, values: list[Span]) -> int:
    lines = re.findall(r".*\n", text[: values[0][0]])
    while lines and lines[-1].lstrip("\ufeff \t\r\n")[:1] in ("#", ""):
        lines.pop()
    return sum(map(len, lines))


def _hidden(text: str, spans: list[Span]) -> str:
    """Keeps every line break and indent, so that the lines still pair up."""
    parts, done = [], 0
    for start, end in sorted(spans):
        if end > done:
            parts += [text[done : max(start, done)], re.sub(r"\S[^\r\n]*", MASK, text[max(start, done) : end])]
            done = end
    return "".join(parts) + text[done:]

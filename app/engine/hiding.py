"""A file's text as a diff may show it: without Secret values, and without the comments among them."""

import re
from collections.abc import Iterator, Sequence

from app import yamltext
from app.engine.layout import Source
from app.engine.layouts import layout_named
from app.engine.workspace import Workspace
from app.kube import MASK, is_secret
from app.kube.masking import holders, own_secret_paths
from app.kube.reading import members
from app.messages import Failure

Span = tuple[int, int]

_COMMENT = re.compile(r"(?<![^\s\ufeff])# *([^\r\n]+)")
_NEXT_DOCUMENT = re.compile(r"^---", re.MULTILINE)


def shown(workspace: Workspace, path: str, text: str, sources: Sequence[Source]) -> str:
    spans = [*_manifest_spans(workspace, path, text)]
    spans += [span for source in sources for span in layout_named(source.layout).secret_spans(workspace, source, path)]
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
    """People note the decoded or the former value beside an encoded one."""
    beyond = _NEXT_DOCUMENT.search(text, values[-1][1]) if values else None
    comments = _COMMENT.finditer(text, values[0][0] if values else 0, beyond.start() if beyond else len(text))
    return (comment.span(1) for comment in comments)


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

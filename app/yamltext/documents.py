"""Whole documents: removing one, appending one, and writing a new file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from app.yamltext import blocks, render
from app.yamltext.data import check_writable
from app.yamltext.encoding import BOM
from app.yamltext.errors import EditRefused, Unreadable
from app.yamltext.events import is_json
from app.yamltext.lines import column, line_start, next_token, previous_line_end, spliced
from app.yamltext.nodes import compose
from app.yamltext.source import SourceText, first_right, parse
from app.yamltext.style import Style

_LAST_BLANK_LINE = re.compile(r".*(?:\n|\r(?!\n))[ \t]*(?:\r\n|\n|\r)", re.DOTALL)


def remove_document(text: str, document: int) -> str:
    """Return the text without the document.

    The document takes its opening `---` with it. A comment that heads the whole file stays.
    """
    source = parse(text)
    start, end = source.span(document)
    if not source.data:
        raise EditRefused("unsupported", "there is no document")
    if document == 0:
        start += _file_header_length(source.part(0))
    if end == len(text) and column(text, end) > 0 and start > source.edges[0]:
        start = previous_line_end(text, start)
    intended = [*source.data[:document], *source.data[document + 1 :]]
    return first_right([text[:start] + text[end:], text[: source.edges[document]] + text[end:]], intended, text)


def append_document(text: str, value: Any) -> str:
    """Return the text with a new last document. It takes the place of an empty one that a closing `---` opened."""
    if is_json(text.removeprefix(BOM)):
        raise EditRefused("unsupported", "a JSON file holds one document")
    source = parse(text)
    last = source.part(len(source.edges) - 2)
    is_open = not source.data or last.strip() == "---"
    before = text.removesuffix(last) + spliced(last, blocks.kept_unterminated(last, compose(last)))
    style = source.style()
    unterminated = column(last, len(last)) > 0
    before += style.newline * unterminated + ("" if is_open else "---" + style.newline)
    candidates = (before + new + style.newline * (not unterminated) for new in _written(value, style))
    return first_right(candidates, [*(source.data[:-1] if is_open else source.data), value], text)


def dump(value: Any, like: str = "") -> str:
    """Return the text of a new file, in the style of the text `like` if that can be read."""
    try:
        source = parse(like.removeprefix(BOM))
    except Unreadable:
        source = parse("")
    style = source.style()
    marker = "---" + style.newline if _opens_with_marker(source) else ""
    return first_right((marker + new + style.newline for new in _written(value, style)), [value])


def _written(value: Any, style: Style) -> Iterator[str]:
    check_writable(value)
    for attempt in (style, replace(style, block_scalars=False)):
        if render.has_children(value) and not style.json:
            new = render.block(value, 0, attempt)
        else:
            new = render.flow(value, attempt, margin="" if style.pretty else None)
        yield new.replace("\n", style.newline)


def _opens_with_marker(source: SourceText) -> bool:
    return source.text.startswith("---", next_token(source.text, 0))


def _file_header_length(first: str) -> int:
    """Return the length of the comments that head the whole file.

    Comments are about the file if a `---` or a blank line sets them off from the first document.
    """
    content = line_start(first, next_token(first, 0))
    if first.startswith(("---", "%"), content):
        return content
    found = _LAST_BLANK_LINE.match(first, 0, content)
    return found.end() if found and "#" in found.group() else 0

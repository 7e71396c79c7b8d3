"""A text cut into its documents, and the check that every edit of it must pass."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from app.yamltext.data import same
from app.yamltext.encoding import BOM
from app.yamltext.errors import EditRefused, Unreadable
from app.yamltext.events import has_stray_tabs
from app.yamltext.lines import newline_at
from app.yamltext.load import read
from app.yamltext.nodes import compose
from app.yamltext.style import Habits, Style

_STYLE_SAMPLE = 20_000  # characters of other documents that are searched for habits


@dataclass(frozen=True)
class SourceText:
    text: str
    data: list[Any]  # of each document; shared through the cache, so never changed
    edges: list[int]  # document N lies between edges N and N + 1

    def span(self, document: int) -> tuple[int, int]:
        """Return where a document starts and ends. A text without documents has room for the first."""
        if not 0 <= document < len(self.edges) - 1:
            raise EditRefused("unsupported", f"there is no document {document}")
        return self.edges[document], self.edges[document + 1]

    def part(self, document: int) -> str:
        start, end = self.span(document)
        return self.text[start:end]

    def style(self, without: int | None = None) -> Style:
        """Return the style of the first documents; where they differ, of the earliest."""
        style = Style(newline=newline_at(self.text, 0))
        for document in reversed(range(len(self.data))):
            if document != without and self.data[document] is not None and self._is_sample(document, without):
                part = self.part(document)
                style = Habits(part, compose(part), style).usual
        return style

    def _is_sample(self, document: int, without: int | None) -> bool:
        return self.edges[document + (without is not None)] <= _STYLE_SAMPLE


@lru_cache(maxsize=2)  # the text that one edit has checked is the one that the next starts from
def parse(text: str) -> SourceText:
    skipped = int(text.startswith(BOM))
    documents = read(text[skipped:])
    edges = [skipped, *(skipped + document.start for document in documents[1:]), len(text)]
    return SourceText(text, [document.data for document in documents], edges)


def first_right(candidates: Iterable[str], intended: list[Any], old: str = "") -> str:
    """Return the first text that reads as exactly the intended documents, also to a parser that could read the `old`
    one.
    """
    for candidate in candidates:
        # A block scalar that has come to end the file can need the final newline.
        for text in (candidate, candidate + newline_at(candidate, len(candidate))):
            if _reads_as(text, intended) and (not has_stray_tabs(text) or has_stray_tabs(old)):
                return text
    raise EditRefused("unsupported", "the edit would not read back as intended")


def _reads_as(text: str, intended: list[Any]) -> bool:
    try:
        return same(parse(text).data, intended)
    except Unreadable:
        return False

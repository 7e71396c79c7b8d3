"""Carries an edit of a rendered text over to the text as it is written, with its expressions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate, islice, product
from os.path import commonprefix
from typing import Any, NamedTuple

from app.kube import FieldChange, nodes
from app.kube.pairing import paired
from app.yamltext.data import common_ends

_TOKEN = re.compile(r"[\w.-]+|.", re.DOTALL)
_MAX_PAIRS = 400  # of an old and a new text, that are tried for one written text


class TextPart(NamedTuple):
    """A part of a written text: literal text, or one expression."""

    written: str
    rendered: str
    is_expression: bool


@dataclass(frozen=True)
class Expressions:
    """Puts back the expressions that an edit replaced by what they render, unless their own part changed."""

    pattern: re.Pattern[str]  # matches one expression
    fields: Sequence[FieldChange]  # the change, as rendered

    def kept(self, written: Any, edited: Any) -> Any:
        """Returns `edited`, spelt as `written` is. Raises `LookupError` where an expression's part cannot be told."""
        if isinstance(written, dict) and isinstance(edited, dict):
            return {key: self.kept(written.get(key), value) for key, value in edited.items()}
        if isinstance(written, list) and isinstance(edited, list) and self.pattern.search(repr(written)):
            origins = {now: written[was] for was, now in paired(written, edited).items()}
            return [self.kept(origins.get(at), item) for at, item in enumerate(edited)]
        is_text = isinstance(written, str) and isinstance(edited, str) and edited
        if is_text and any(found[0] not in edited for found in self.pattern.finditer(written)):
            return self._kept_in_text(written, edited)
        return edited

    def _kept_in_text(self, written: str, edited: str) -> str:
        is_lines = "\n" in written.strip()
        for rendered in self._before_the_change(edited, by_line=not is_lines):
            if pieces := self._aligned(written, rendered):
                texts = carried_over(pieces, edited)
                return "".join(p.written if text == p.rendered else text for p, text in zip(pieces, texts, strict=True))
        if is_lines:
            return "".join(self.kept(written.splitlines(keepends=True), edited.splitlines(keepends=True)))
        raise LookupError(written)

    def _before_the_change(self, edited: str, by_line: bool) -> Iterator[str]:
        """Yields what the text may have rendered. It may hold a changed text of a field, or be a part of one."""
        olds, news = (_texts([getattr(f, side) for f in self.fields], by_line) for side in ("old", "new"))
        pairs = product((text for text in olds if text not in news), [text for text in news if text not in olds])
        for old, new in islice(pairs, _MAX_PAIRS):
            head, found, tail = new.partition(edited.strip() or edited)
            if found and old.startswith(head) and old.endswith(tail):
                yield edited.replace(found, old[len(head) : len(old) - len(tail)])
            elif new in edited:
                yield edited.replace(new, old)

    def _aligned(self, written: str, rendered: str) -> list[TextPart]:
        """Returns the pieces of the written text, or none if it cannot have rendered that."""
        spans = [found.span() for found in re.finditer(f"(?:{self.pattern.pattern})+", written, self.pattern.flags)]
        starts, ends = [*(start for start, _ in spans), len(written)], [0, *(end for _, end in spans)]
        first, *literals = (written[end:start] for end, start in zip(ends, starts, strict=True))
        pieces, at = [TextPart(first, first, False)], len(first)
        for (start, end), literal in zip(spans, literals, strict=True):
            is_last = (start, end) == spans[-1]
            found = rendered.find(literal, max(at, len(rendered) - len(literal)) if is_last else at)
            if found < 0:
                return []
            pieces += [TextPart(written[start:end], rendered[at:found], True), TextPart(literal, literal, False)]
            at = found + len(literal)
        return pieces if rendered.startswith(first) else []


def _texts(values: list[Any], by_line: bool) -> dict[str, None]:
    whole = [text for _, text in nodes(values) if isinstance(text, str)]
    lines = [line for text in whole for line in text.splitlines()] if by_line else []
    return dict.fromkeys(filter(None, (text.strip() for text in (*whole, *lines))))


def carried_over(pieces: Sequence[TextPart], new: str) -> list[str]:
    """Returns what each piece must render for the whole to give `new`. Literal pieces take what they can."""
    old = "".join(piece.rendered for piece in pieces)
    ends = list(accumulate(len(piece.rendered) for piece in pieces))
    spans = list(zip([0, *ends], ends, strict=False))
    texts = [piece.rendered for piece in pieces]
    for start, end, text in reversed(list(_hunks(old, new))):
        if not any(a <= start and end <= b for a, b in spans):  # a word that is only partly an expression's
            head = len(commonprefix([old[start:end], text]))
            tail = len(commonprefix([old[start + head : end][::-1], text[head:][::-1]]))
            start, end, text = start + head, end - tail, text[head : len(text) - tail]
        touched = [at for at, (a, b) in enumerate(spans) if max(a, start) < min(b, end)]
        touched = touched or [at for at, (a, b) in enumerate(spans) if a <= start <= b]
        taker = min(touched, key=lambda at: pieces[at].is_expression)
        for at in touched:
            cut = slice(max(start - spans[at][0], 0), min(end, spans[at][1]) - spans[at][0])
            texts[at] = texts[at][: cut.start] + (text if at == taker else "") + texts[at][cut.stop :]
    return texts


def inserted(old: str, new: str) -> str:
    """Returns the words that `new` has in one place besides all of `old`. Empty if they differ in any other way."""
    was, now = _TOKEN.findall(old), _TOKEN.findall(new)
    head, tail = common_ends(was, now)
    return "".join(now[head : len(now) - tail]) if head + tail == len(was) else ""


def _hunks(old: str, new: str) -> Iterator[tuple[int, int, str]]:
    """Yields each changed span of `old` with its new text, by lines and then by words."""
    for start, end, lines in _differing(old.splitlines(keepends=True), new.splitlines(keepends=True)):
        words = _differing(_TOKEN.findall(old[start:end]), _TOKEN.findall(lines))
        yield from ((start + first, start + last, text) for first, last, text in words)


def _differing(old: list[str], new: list[str]) -> Iterator[tuple[int, int, str]]:
    offsets = [0, *accumulate(map(len, old))]
    for tag, i, j, k, m in SequenceMatcher(None, old, new, autojunk=len(old) > 2000).get_opcodes():
        if tag != "equal":
            yield offsets[i], offsets[j], "".join(new[k:m])

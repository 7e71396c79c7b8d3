"""Carries an edit of a rendered text over to the text as it is written, with its expressions."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from os.path import commonprefix
from typing import NamedTuple

_TOKEN = re.compile(r"[\w.-]+|.", re.DOTALL)


class Piece(NamedTuple):
    """A part of a written text: literal text, or one expression."""

    written: str
    rendered: str
    is_expression: bool


def carried_over(pieces: Sequence[Piece], new: str) -> list[str]:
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

"""Positions in a text, by line, and splices into it. Lines end in LF, CRLF or CR."""

import re
from collections.abc import Iterable
from typing import NamedTuple

BREAK = re.compile(r"\r\n|\n|\r")
_TRIVIA = re.compile(r"(?:[ \t\r\n]+|#[^\r\n]*)*+")


class Splice(NamedTuple):
    start: int
    end: int
    new: str = ""


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """Return the text with the splices made.

    Splices must not overlap. Those at one position go in in the order given.
    """
    parts, position = [], 0
    for start, end, new in sorted(splices, key=lambda splice: splice[:2]):
        parts += [text[position:start], new]
        position = end
    return "".join(parts) + text[position:]


def line_start(text: str, position: int) -> int:
    start = text.rfind("\n", 0, position) + 1
    return max(start, text.rfind("\r", start, position) + 1)


def line_end(text: str, position: int) -> int:
    found = BREAK.search(text, position)
    return found.start() if found else len(text)


def next_line(text: str, position: int) -> int:
    found = BREAK.search(text, position)
    return found.end() if found else len(text)


def previous_line_end(text: str, position: int) -> int:
    start = line_start(text, position)
    return max(0, start - (2 if text.endswith("\r\n", 0, start) else 1))


def line_number(text: str, position: int) -> int:
    return len(BREAK.findall(text, 0, position)) + 1


def column(text: str, position: int) -> int:
    return position - line_start(text, position)


def starts_line(text: str, position: int) -> bool:
    return not text[line_start(text, position) : position].strip(" \t")


def margin(text: str, position: int) -> str:
    """Return the white space that opens the position's line."""
    before = text[line_start(text, position) : position]
    return before[: len(before) - len(before.lstrip(" \t"))]


def next_token(text: str, position: int) -> int:
    """Return the position of the next token, past white space and comments."""
    found = _TRIVIA.match(text, position)
    return found.end() if found else position


def newline_at(text: str, position: int, default: str = "\n") -> str:
    """Return how this line ends or, if it is the last and does not, the one before."""
    found = BREAK.search(text, position) or BREAK.search(text, previous_line_end(text, position))
    return found.group() if found else default


def without_lines(text: str, start: int, end: int) -> Splice:
    """Return the splice that removes the lines from `start` to `end` whole. A text without a final newline stays so."""
    if line_end(text, end) == len(text):
        return Splice(previous_line_end(text, start), len(text))
    return Splice(line_start(text, start), next_line(text, end))

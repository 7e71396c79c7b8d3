"""Reduces a repo diff to what the operation itself changes, for someone who must not see the whole repo.

One file, document or flow-style line can hold several namespaces' values, and its text does not say whose each is. But
an edit is proved to change only the operation's objects. So the words that change are shown, and the others are not.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby

from app.operations.diffs import FileDiff, Line, files_of
from app.yamltext.data import common_ends

HIDDEN = "…"

_WORD = re.compile(r"\w[\w.+-]*(?:[:/@]+[\w.+-]+)*")  # an image with its tag is one word
_TOKEN = re.compile(rf"{_WORD.pattern}|[ \t]+|.", re.DOTALL)
_SYNTAX = re.compile(r"[\s{}\[\],:=\"'#-]+")
_COMMENT = re.compile(r"(?<!\S)#")
_AFTER_KEY = re.compile(r"[\"']? *[:=][ \"'\[]*")
_MARKS = {"kept": " ", "removed": "-", "added": "+"}
_LONG = 2000  # tokens; beyond, the matcher skips frequent ones for speed


@dataclass
class _Token:
    text: str
    in_comment: bool
    is_changed: bool = True
    is_key_of_change: bool = False


@dataclass
class _Own:
    """What the card's cluster diffs show, and the viewer therefore knows."""

    lines: set[tuple[str, ...]]  # each as its words, since the repo may quote and indent otherwise
    words: set[str]


def redacted(diff: str, cluster_diffs: Iterable[str]) -> str:
    """Return the diff with the same hunks and line numbers, and a mark in place of what is hidden."""
    known = {_words(line.text) for each in cluster_diffs for file in files_of(each) for line in file.lines}
    own, lines = _Own(known, {word for line in known for word in line}), diff.split("\n")
    for file in files_of(diff):
        for line, text in _redacted_lines(file, own):
            lines[line.position] = _MARKS[line.kind] + text
    return "\n".join(lines)


def _redacted_lines(file: FileDiff, own: _Own) -> Iterator[tuple[Line, str]]:
    # A removed file may take leftovers along, such as an overlay's patches for objects that it no longer has.
    safe = own.words | (set() if file.is_removed else _taken_out_or_put_in(file))
    for is_context, run in groupby(file.lines, key=lambda line: line.kind in ("kept", "gap")):
        if is_context:
            yield from ((line, HIDDEN) for line in run if line.kind == "kept")
            continue
        block = [(line, _tokens(line.text)) for line in run]
        old, new = ([t for line, tokens in block if line.kind == kind for t in tokens] for kind in ("removed", "added"))
        _mark_unchanged(old, new)
        yield from ((line, _shown(tokens, safe, own)) for line, tokens in block)


def _taken_out_or_put_in(file: FileDiff) -> set[str]:
    """Return the words that the edit adds or removes, without those that only move."""
    old, new = (
        Counter(token.text for line in file.lines if line.kind == kind for token in _tokens(line.text))
        for kind in ("removed", "added")
    )
    return {*(old - new), *(new - old)}


def _tokens(text: str) -> list[_Token]:
    comment = _COMMENT.search(text)
    return [_Token(t[0], bool(comment and t.start() >= comment.start())) for t in _TOKEN.finditer(f"{text}\n")]


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text))


def _mark_unchanged(old: list[_Token], new: list[_Token]) -> None:
    a, b = [token.text for token in old], [token.text for token in new]
    head, tail = common_ends(a, b)
    middle = SequenceMatcher(None, a[head : len(a) - tail], b[head : len(b) - tail], autojunk=len(a) > _LONG)
    inner = [(i + head, j + head, size) for i, j, size in middle.get_matching_blocks()]
    for i, j, size in [(0, 0, head), *inner, (len(a) - tail, len(b) - tail, tail)]:
        is_before_change = i + size < len(a) - tail or j + size < len(b) - tail
        for same in (old[i : i + size], new[j : j + size]):
            for token in same:
                token.is_changed = False
            if is_before_change:
                _mark_key(same)


def _mark_key(unchanged: list[_Token]) -> None:
    """Mark the key whose value begins where these tokens end."""
    at = next((at for at in reversed(range(len(unchanged))) if _WORD.match(unchanged[at].text)), None)
    if at is not None and _AFTER_KEY.fullmatch("".join(token.text for token in unchanged[at + 1 :])):
        unchanged[at].is_key_of_change = True


def _shown(tokens: list[_Token], safe: set[str], own: _Own) -> str:
    content = [token for token in tokens if not token.in_comment]
    is_edited = any(token.is_changed or token.is_key_of_change for token in content)
    is_own_line = is_edited and _words("".join(token.text for token in content)) in own.lines

    def is_shown(token: _Token) -> bool:
        is_part_of_edit = token.is_key_of_change or (token.is_changed and token.text in safe)
        return bool(_SYNTAX.fullmatch(token.text)) or (not token.in_comment and (is_own_line or is_part_of_edit))

    text = "".join(token.text if is_shown(token) else "\0" for token in tokens).removesuffix("\n")
    return re.sub(rf"\x00(?:(?:{_SYNTAX.pattern})?\x00)*", HIDDEN, text)

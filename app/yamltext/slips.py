"""Finds the slips that copying and pasting leave in YAML, which a parser reports in words that hide the cause."""

import re
from contextlib import suppress
from typing import NamedTuple

import yaml

from app.yamltext.lines import line_number

_FENCED = re.compile(r"\A(\ufeff?\s*)```\w*[ \t]*(\r?\n.*\n)```\s*\Z", re.DOTALL)
_DOCUMENT_BOM = re.compile(r"(^---[ \t]*\r?\n)\ufeff|^\ufeff(?=---)", re.MULTILINE)
# As indent, after a dash or after a key. Elsewhere a no-break space may be meant.
_ODD_SPACE = re.compile(r"^[ -]*(?:[\w./-]+: *)?[\u00a0\u2000-\u200b\u202f\u3000]", re.MULTILINE)
_FENCE = re.compile(r"^```", re.MULTILINE)
_LATE_BOM = re.compile(r"(?<=\n)\ufeff")

CAUSES = {
    "tab": "a tab is used as indent",
    "space": "a no-break space stands for a plain one",
    "fence": "a Markdown fence (```) is left in the text",
    "bom": "a byte order mark stands in the middle of the file",
}


class Slip(NamedTuple):
    kind: str  # a key of CAUSES
    line: int


def unwrap(text: str) -> str:
    """Return pasted text without a Markdown fence around it, or the byte order marks of files that were joined.

    Line numbers stay the same.
    """
    return _DOCUMENT_BOM.sub(r"\1", _FENCED.sub(r"\1\2", text))


def behind_error(text: str, line: int) -> Slip | None:
    """Return the slip that explains a syntax error at this line, if there is one."""
    if re.match(r"[ -]*\t", "".join(re.split(r"\r\n?|\n", text)[line - 1 : line])):
        return Slip("tab", line)
    for kind, pattern in (("fence", _FENCE), ("bom", _LATE_BOM)):
        if found := pattern.search(text):
            return Slip(kind, line_number(text, found.start()))
    return odd_space(text)


def odd_space(text: str) -> Slip | None:
    """Return the first no-break space that stands for a plain one. Such a text often parses, as something else."""
    if text.isascii() or not (positions := [found.end() - 1 for found in _ODD_SPACE.finditer(text)]):
        return None
    meant = []  # the quoted strings and block scalars
    with suppress(yaml.YAMLError):
        for token in yaml.scan(text, yaml.BaseLoader):
            if isinstance(token, yaml.ScalarToken) and token.style:
                meant.append(range(token.start_mark.index, token.end_mark.index))
    first = next((at for at in positions if not any(at in span for span in meant)), None)
    return None if first is None else Slip("space", line_number(text, first))

"""Changes single words of a string, so that its line wrapping and its escapes stay."""

import re
from itertools import accumulate

from app.yamltext.data import differing_runs
from app.yamltext.errors import Unreadable
from app.yamltext.lines import Splice, line_end, margin, newline_at, spliced
from app.yamltext.load import load_all
from app.yamltext.nodes import Node
from app.yamltext.quoting import quoted

_WORD_OR_SPACE = re.compile(r"[ \t\n]+|[A-Za-z0-9]+|.")
_VISIBLE = r"[^ \t\r\n]"
# Group 1 is what stands for one visible character of the value.
_CHARACTER = {
    '"': re.compile(
        r"\\[ \t\r\nnt]|(\\u[dD][89abAB]..\\u....|\\x..|\\u....|\\U........|\\.|" + _VISIBLE + ")",
    ),
    "'": re.compile(f"(''|{_VISIBLE})"),
}


def reworded(text: str, node: Node, value: str) -> list[Splice] | None:
    """Return the splices that change only words of the string, or None if that cannot give the new value."""
    offsets = _offsets(text, node)
    old, new = _WORD_OR_SPACE.findall(node.value), _WORD_OR_SPACE.findall(value)
    edges = [0, *accumulate(map(len, old))]
    splices = []
    for going, coming in differing_runs(old, new):
        start, end = offsets.get(edges[going.start]), offsets.get(edges[going.stop])
        if start is None or end is None:
            return None
        splices.append(Splice(start, end, _written("".join(new[i] for i in coming), text, node, start)))
    return splices if _reads_as(text, node, splices, value) else None


def _offsets(text: str, node: Node) -> dict[int, int]:
    """Map positions in the value to positions in the text, on both sides of every visible character."""
    quote = int(node.style in _CHARACTER)
    start = line_end(text, node.start) if node.is_block_scalar else node.start + quote
    pattern = _CHARACTER.get(node.style) or re.compile(f"({_VISIBLE})")
    written = (found for found in pattern.finditer(text, start, node.end - quote) if found[1])
    offsets = {0: start, len(node.value): node.end - 1} if quote else {}
    for meant, found in zip(re.finditer(r"[^ \t\n]", node.value), written, strict=False):
        offsets[meant.start()], offsets[meant.end()] = found.span()
    return offsets


def _written(words: str, text: str, node: Node, position: int) -> str:
    if node.style == '"':
        return quoted(words, '"')[1:-1]
    if node.style == "'":
        words = words.replace("'", "''")
    newline = newline_at(text, position)
    indent = margin(text, len(text[: node.end].rstrip()))
    return re.sub("\n+", lambda found: newline * (len(found.group()) + 1) + indent, words)


def _reads_as(text: str, node: Node, splices: list[Splice], value: str) -> bool:
    end = node.end + (node.is_block_scalar and node.end < len(text))
    shifted = [Splice(start - node.start, stop - node.start, new) for start, stop, new in splices]
    scalar = spliced(text[node.start : end], shifted)
    try:
        return load_all(f"[{scalar}]" if node.style == '"' else f"- {scalar}") == [[value]]
    except Unreadable:
        return False

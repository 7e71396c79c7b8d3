"""Block scalars (`|` and `>`): writing one, and changing only the lines of one that differ."""

import re
from collections.abc import Iterator

from app.yamltext.data import differing_runs
from app.yamltext.lines import BREAK, Splice, line_end, newline_at, next_line
from app.yamltext.nodes import Node, block_header, block_indent
from app.yamltext.quoting import UNPRINTABLE

_FOLDED_BREAKS = re.compile(r"^([^ \t\n].*\n)(?=\n*[^ \t\n])", re.MULTILINE)


def can_hold(value: str) -> bool:
    # kustomize fails on a block whose text starts with a tab.
    return bool(value.strip(" \t\n")) and not value.lstrip("\n").startswith("\t") and not UNPRINTABLE.search(value)


def literal(value: str, column: int, indent: int) -> str:
    """Return a new block for an entry that starts at the column."""
    header = "|" + (str(indent) if _needs_indicator(value) else "") + _chomping(value)
    return "\n".join([header, *(_indented(line, column + indent) for line in _lines(value, "|"))])


def rewritten(text: str, node: Node, value: str, column: int, default_indent: int) -> list[Splice]:
    """Return the splices that give the block a new value. `column` is where its entry starts."""
    indent = block_indent(text, node) or column + default_indent
    old_header = block_header(text, node)
    new_header = _header_for(old_header, node.value, value, indent - column)
    lines = _lines(value, node.style)
    return [Splice(node.start, node.start + len(old_header), new_header), *_line_splices(text, node, lines, indent)]


def kept_unterminated(text: str, node: Node) -> list[Splice]:
    """Return the splices that keep the value of a block that ends the file without a newline, when text follows it."""
    node = node.last_leaf
    if not node.is_block_scalar or node.end < len(text) or node.value.endswith("\n"):
        return []
    old = block_header(text, node)
    return [Splice(node.start, node.start + len(old), _with_chomping(old, "-"))]


def swallowed_until(text: str, node: Node, position: int) -> int:
    """Return how far past the position's line a block that ends the node would reach, if nothing stood in between."""
    node = node.last_leaf
    if not node.is_block_scalar:
        return position
    indent = block_indent(text, node)
    start = next_line(text, position)
    while start < len(text):
        line = text[start : line_end(text, start)]
        is_content = len(line) > indent and line.startswith(" " * indent)
        if line.strip() and not (is_content and line.lstrip().startswith("#")):
            break
        if is_content or "+" in block_header(text, node):
            position = start + len(line)
        start = next_line(text, start)
    return position


def _header_for(old: str, old_value: str, value: str, indent: int) -> str:
    still_fits = _chomping(value) == _chomping(old_value) or ("+" in old and value.endswith("\n"))
    new = old if still_fits else _with_chomping(old, _chomping(value))
    if _needs_indicator(value) and not any(map(str.isdigit, new)):
        return f"{new[0]}{indent}{new[1:]}"
    return new


def _line_splices(text: str, node: Node, lines: list[str], indent: int) -> Iterator[Splice]:
    """Yield the splices that replace the block's changed lines.

    Each line goes with the line break before it, so that the block's last break is never touched.
    """
    breaks = list(BREAK.finditer(text, node.start, node.end))
    edges = [found.start() for found in breaks] + [node.end]
    old = [text[found.end() + indent : line_end(text, found.end())] for found in breaks]
    for going, coming in differing_runs(old, lines):
        kept = [found.group() for found in breaks[going.start : going.stop]]
        kept += [newline_at(text, edges[going.start])] * len(coming)
        new = "".join(newline + _indented(lines[i], indent) for newline, i in zip(kept, coming, strict=False))
        yield Splice(edges[going.start], edges[going.stop], new)


def _lines(value: str, style: str) -> list[str]:
    # In a folded block, a break between two lines of text takes a blank line.
    return (_FOLDED_BREAKS.sub("\\1\n", value) if style == ">" else value).removesuffix("\n").split("\n")


def _indented(line: str, indent: int) -> str:
    return " " * indent + line if line else ""


def _chomping(value: str) -> str:
    return "+" if value.endswith("\n\n") else "" if value.endswith("\n") else "-"


def _with_chomping(old: str, chomping: str) -> str:
    return re.sub("[-+]", "", old) + chomping


def _needs_indicator(value: str) -> bool:
    return value.lstrip("\n").startswith(" ")

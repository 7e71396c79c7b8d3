"""Adds an entry to a block collection, or removes one. The collection has others, before and after."""

from dataclasses import replace
from typing import Any

from app.yamltext import blocks, render
from app.yamltext.errors import EditRefused
from app.yamltext.lines import (
    Splice,
    column,
    line_end,
    line_start,
    next_line,
    next_token,
    previous_line_end,
    starts_line,
    without_lines,
)
from app.yamltext.nodes import Node
from app.yamltext.style import Style


def insert(text: str, node: Node, index: int, key: str | None, value: Any, style: Style) -> list[Splice]:
    left = column(text, node.start)
    # An item is modelled on the one before it.
    siblings = replace(node, entries=node.entries[: max(index, 1)])
    new = render.block_entry(key, value, left, style, siblings).replace("\n", style.newline)
    if index == 0:
        start = _above_comments(text, node.start)
        return [Splice(start, start, new + style.newline + " " * left)]
    previous = node.entries[index - 1]
    end = line_end(text, previous.end)
    return [*blocks.kept_unterminated(text, previous.value), Splice(end, end, style.newline + " " * left + new)]


def remove(text: str, node: Node, index: int) -> list[Splice]:
    entry = node.entries[index]
    if starts_line(text, entry.start):
        end = blocks.swallowed_until(text, node.entries[index - 1].value, entry.end) if index else entry.end
        return [without_lines(text, entry.start, end)]
    if index > 0:
        raise EditRefused("unsupported", "a line ends in a Unicode line separator")
    # It shares its line with a dash, which passes to the next entry. Comments in between stay, above the dash.
    following = node.entries[index + 1].start
    start = line_start(text, entry.start)
    between = text[next_line(text, entry.end) : line_start(text, following)]
    return [Splice(start, following, (between if between.strip() else "") + text[start : entry.start])]


def _above_comments(text: str, position: int) -> int:
    """Return the position above the comments that precede an item.

    The comments right above a first item are about that item, unless they open the document.
    """
    left, top = column(text, position), position
    while starts_line(text, top) and line_start(text, top) > 0:
        above = line_start(text, previous_line_end(text, top))
        if not text.startswith(" " * left + "#", above):
            break
        top = above + left
    opens_document = next_token(text, 3 if text.startswith("---") else 0) == position
    return position if opens_document else top

"""Adds an entry to a collection in brackets, or removes one. The collection has others, before and after."""

from dataclasses import replace
from typing import Any

from app.yamltext import render
from app.yamltext.lines import BREAK, Splice, line_end, margin, next_token, starts_line, without_lines
from app.yamltext.nodes import Node, NodeEntry
from app.yamltext.style import Style


def insert(text: str, node: Node, index: int, key: str | None, value: Any, style: Style) -> list[Splice]:
    neighbour = node.entries[max(index - 1, 0)]
    own_line = starts_line(text, neighbour.start)
    left = margin(text, neighbour.start)
    siblings = replace(node, entries=node.entries[: max(index, 1)])
    spread = left if _spreads(text, neighbour, style) else None
    new = render.flow_entry(key, value, style, siblings, spread).replace("\n", style.newline)
    separator = "," + style.newline + left if own_line else _separator(text, node, style)
    if index == 0:
        return [Splice(neighbour.start, neighbour.start, new + separator)]
    if own_line and _ends_line(text, neighbour):
        # The neighbour's comment stays on the neighbour's line.
        end = line_end(text, neighbour.end)
        if _comma_after(text, neighbour) is not None:
            return [Splice(end, end, f"{style.newline}{left}{new},")]
        return [Splice(neighbour.end, neighbour.end, ","), Splice(end, end, style.newline + left + new)]
    return [Splice(neighbour.end, neighbour.end, separator + new)]


def remove(text: str, node: Node, index: int) -> list[Splice]:
    entry = node.entries[index]
    comma = _comma_after(text, entry)
    if comma is None:
        comma = next_token(text, node.entries[index - 1].end)
    if starts_line(text, entry.start) and _ends_line(text, entry):
        lines = without_lines(text, entry.start, entry.end)
        return [lines] if lines.start <= comma < lines.end else [lines, Splice(comma, comma + 1)]
    start, end = _with_separator(text, node, index)
    if "#" in text[start : entry.start] + text[entry.end : end]:
        return [Splice(entry.start, entry.end), Splice(comma, comma + 1)]
    return [Splice(start, end)]


def _with_separator(text: str, node: Node, index: int) -> tuple[int, int]:
    entry = node.entries[index]
    if index + 1 == len(node.entries) or (index > 0 and not starts_line(text, entry.start)):
        return node.entries[index - 1].end, entry.end
    return entry.start, node.entries[index + 1].start


def _spreads(text: str, neighbour: NodeEntry, style: Style) -> bool:
    """Return whether a new collection takes a line for each of its entries."""
    if neighbour.value.entries and neighbour.key is None:
        return starts_line(text, neighbour.value.entries[0].start)
    return style.pretty and starts_line(text, neighbour.start)


def _separator(text: str, node: Node, style: Style) -> str:
    between = text[node.entries[0].end : node.entries[1].start] if len(node.entries) > 1 else ""
    return between if between and not BREAK.search(between) else style.comma


def _comma_after(text: str, entry: NodeEntry) -> int | None:
    position = next_token(text, entry.end)
    return position if text.startswith(",", position) else None


def _ends_line(text: str, entry: NodeEntry) -> bool:
    rest = text[entry.end : line_end(text, entry.end)].lstrip(" \t")
    if not rest.startswith(",") and _comma_after(text, entry) is not None:
        return False
    return rest.removeprefix(",").lstrip(" \t")[:1] in ("", "#")

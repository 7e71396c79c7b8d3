"""Puts a new value in the place of an old one."""

from typing import Any

from app.yamltext import blocks, render
from app.yamltext.lines import BREAK, Splice, column, line_end, margin, starts_line, without_lines
from app.yamltext.locate import NodePlace
from app.yamltext.nodes import Node, NodeEntry, block_header
from app.yamltext.quoting import can_be_plain, spelt
from app.yamltext.style import Style
from app.yamltext.words import reworded


def replace(text: str, place: NodePlace, value: Any, style: Style) -> list[Splice]:
    node = place.node
    if isinstance(value, str) and node.kind == "scalar" and (splices := _within_string(text, place, value, style)):
        return splices
    if place.in_flow or (node.style == "flow" and (node.entries or not render.has_children(value))):
        return _in_flow(text, place, value, style)
    if place.entry is None:
        return _root(text, node, value, style)
    return _in_block(text, place.entry, value, style)


def _within_string(text: str, place: NodePlace, value: str, style: Style) -> list[Splice] | None:
    """Return the splices that change a string, keeping its style and the parts of it that do not change."""
    node = place.node
    if node.is_block_scalar:
        if not (style.block_scalars and place.entry and blocks.can_hold(value)):
            return None
        by_word = reworded(text, node, value) if node.style == ">" else None
        return by_word or blocks.rewritten(text, node, value, column(text, place.entry.start), style.indent)
    wrapped = BREAK.search(text, node.start, node.end)
    if (node.style == '"' and node.value) or (
        wrapped and (node.style or can_be_plain(value.replace("\n", " "), place.in_flow))
    ):
        return reworded(text, node, value)
    return None


def _inline(node: Node, value: Any, style: Style, in_flow: bool) -> str:
    if isinstance(value, str):
        return render.string(value, style, node.style if node.style in ("'", '"') else "", in_flow)
    if isinstance(value, dict | list):
        return render.flow(value, style)
    return spelt(value, like="" if node.style else node.value)


def _in_flow(text: str, place: NodePlace, value: Any, style: Style) -> list[Splice]:
    node, entry = place.node, place.entry
    new = _inline(node, value, style, place.in_flow)
    if render.has_children(value) and style.pretty and (entry is None or starts_line(text, entry.start)):
        new = render.flow(value, style, margin=margin(text, node.start)).replace("\n", style.newline)
    if entry and node.start == node.end:
        new = (" " if text[entry.opened - 1] == ":" else ": ") + new
    return [Splice(node.start, node.end, new)]


def _root(text: str, node: Node, value: Any, style: Style) -> list[Splice]:
    as_block = render.has_children(value)
    new = render.block(value, 0, style) if as_block else _inline(node, value, style, in_flow=False)
    new = new.replace("\n", style.newline)
    if node.start < node.end:
        after_marker = as_block and column(text, node.start) > 0
        return [Splice(node.start, node.end, style.newline * after_marker + new)]
    # An empty document: the value goes after its comments.
    end = len(text.rstrip().removesuffix("...")) if text.rstrip().endswith(("\n...", "\r...")) else len(text)
    open_line = column(text, end) > 0
    return [Splice(end, end, style.newline + new if open_line else new + style.newline)]


def _in_block(text: str, entry: NodeEntry, value: Any, style: Style) -> list[Splice]:
    """Return the splices that replace a value in a block collection.

    The new value has a head, for the entry's own line, and a body, for after that line's comment.
    """
    node = entry.value
    head, body = _head_and_body(text, entry, value, style)
    body = body.replace("\n", style.newline)
    first_end = line_end(text, entry.opened)
    if node.start > first_end:
        if head and not body and not node.is_block_collection and not node.is_block_scalar:
            return [Splice(node.start, node.end, head)]
        opening = Splice(entry.opened, entry.opened, head and " " + head)
        return [opening, Splice(first_end, first_end, body), _vacated(text, node)]
    start = node.start if head else entry.opened
    if head and node.start == node.end:
        head = " " + head
    if node.is_block_scalar:
        return [Splice(start, node.start + len(block_header(text, node)), head), Splice(first_end, node.end, body)]
    last_end = line_end(text, node.end)
    return [Splice(start, node.end, head), Splice(last_end, last_end, body)]


def _vacated(text: str, node: Node) -> Splice:
    """Return the splice that removes a value with lines of its own.

    A comment after it stays, unless it is a child's.
    """
    comment = text.find("#", node.end, line_end(text, node.end))
    if comment < 0 or node.is_block_collection:
        return without_lines(text, node.start, node.end)
    return Splice(node.start, comment)


def _head_and_body(text: str, entry: NodeEntry, value: Any, style: Style) -> tuple[str, str]:
    left = column(text, entry.start)
    if render.has_children(value) and entry.key:
        inner = left + render.child_indent(value, style)
        return "", "\n" + " " * inner + render.block(value, inner, style)
    if render.has_children(value):
        on_same_line = entry.opened < entry.value.start < line_end(text, entry.opened)
        new = render.block(value, column(text, entry.value.start) if on_same_line else left + 2, style)
    elif render.wants_block_scalar(value, style) and not (entry.value.style in ("'", '"') and entry.value.value):
        new = blocks.literal(value, left, style.indent if entry.key else len(style.dash))
    else:
        new = _inline(entry.value, value, style, in_flow=False)
    head, newline, body = new.partition("\n")
    return head, newline + body

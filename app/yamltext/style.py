"""Detects the style of a text, for new text to follow."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from app.yamltext.events import is_json
from app.yamltext.lines import column, margin, newline_at, starts_line
from app.yamltext.nodes import Node

# Where the habits of the nearest example count. For the others, the most common one does.
_LOCAL = ("list_indent", "dash", "quote")


@dataclass(frozen=True)
class Style:
    newline: str = "\n"
    indent: int = 2
    list_indent: int = 2  # from a key to the dashes under it
    dash: str = "- "
    quote: str = '"'  # for strings that need one
    json: bool = False
    pretty: bool = False  # brackets hold one entry per line
    flow_indent: str = "  "
    colon: str = ": "  # in brackets
    comma: str = ", "
    map_padding: str = ""  # inside the braces
    block_scalars: bool = True


Habit = tuple[str, Any, int]  # a field of Style, its value, and where it was seen


class Habits:
    """Detects a document's style, and falls back on a given style for whatever the document does not show."""

    def __init__(self, text: str, root: Node, base: Style) -> None:
        self.text = text
        self.seen: dict[str, list[tuple[int, Any]]] = {}
        for name, value, position in _habits(text, root):
            self.seen.setdefault(name, []).append((position, value))
        usual = {name: _most_common(value for _, value in seen) for name, seen in self.seen.items()}
        self.usual = replace(base, **_implied(usual, base), json=is_json(text[root.start : root.end]))

    def at(self, position: int) -> Style:
        nearest = {
            name: min(self.seen[name], key=lambda seen: abs(seen[0] - position))[1]
            for name in _LOCAL
            if name in self.seen
        }
        return replace(self.usual, **nearest, newline=newline_at(self.text, position, self.usual.newline))


def _most_common(values: Iterable[Any]) -> Any:
    return Counter(values).most_common(1)[0][0]


def _implied(usual: dict[str, Any], base: Style) -> dict[str, Any]:
    implied: dict[str, Any] = {}
    if "indent" in usual and base.list_indent == base.indent:
        implied["list_indent"] = usual["indent"]
    if usual.get("list_indent") == 4 and base.indent == 2:
        implied["indent"] = 4
    if usual.get("colon") == ":":
        implied["comma"] = ","
    return implied | usual


def _habits(text: str, root: Node) -> Iterator[Habit]:
    if root.style == "flow" and root.entries:
        yield "pretty", starts_line(text, root.entries[0].start), root.start
    for node in root.walk():
        if node.style in ("'", '"') and not (node.style == "'" and '"' in node.value):
            yield "quote", node.style, node.start
        elif node.is_block_collection:
            yield from _block_habits(text, node)
        elif node.entries:
            yield from _flow_habits(text, node)


def _block_habits(text: str, node: Node) -> Iterator[Habit]:
    for entry in node.entries:
        child = entry.value
        if entry.key and child.is_block_collection:
            width = column(text, child.start) - column(text, entry.start)
            yield "indent" if child.kind == "map" else "list_indent", width, entry.start
        elif not entry.key and re.fullmatch(r"- {1,8}", dash := text[entry.start : child.start]):
            yield "dash", dash, entry.start


def _flow_habits(text: str, node: Node) -> Iterator[Habit]:
    first = node.entries[0]
    if first.key and (colon := text[first.key.end : first.value.start]) in (":", ": ", " : "):
        yield "colon", colon, node.start
    before = text[node.start + 1 : first.start]
    if "\n" in before:
        if deeper := margin(text, first.start).removeprefix(margin(text, node.start)):
            yield "flow_indent", deeper, node.start
        return
    if node.kind == "map" and before in ("", " "):
        yield "map_padding", before, node.start
    if len(node.entries) > 1 and (comma := text[first.end : node.entries[1].start]) in (",", ", "):
        yield "comma", comma, node.start

"""One document as a tree of nodes that know where they are in its text."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

import yaml

from app.yamltext.events import Event, events
from app.yamltext.lines import BREAK, line_end, next_token
from app.yamltext.load import is_merge_key

_PROPERTY = re.compile(r"[&!]\S*")
_BLOCK_HEADER = re.compile(r"[|>][-+0-9]{0,2}")
_INDENTED_TEXT = re.compile(r"[\r\n]( *)[^ \r\n]")


@dataclass(slots=True, eq=False)
class Node:
    kind: Literal["scalar", "map", "list", "alias"]
    start: int  # after its anchor and tag
    end: int  # of its last character: no comment or blank line that follows
    style: str = ""  # a scalar's quote, `|` or `>`; "flow" for a collection in brackets
    value: str = ""
    anchor: str | None = None
    tag: str | None = None
    merges: bool = False  # it is the key `<<`
    target: "Node | None" = None  # of an alias
    entries: "list[NodeEntry]" = field(default_factory=list)

    @property
    def is_block_scalar(self) -> bool:
        return self.style in ("|", ">")

    @property
    def is_block_collection(self) -> bool:
        return bool(self.entries) and self.style != "flow"

    @property
    def resolved(self) -> "Node":
        return self.target or self

    @property
    def last_leaf(self) -> "Node":
        return self.entries[-1].value.last_leaf if self.is_block_collection else self

    def named(self, name: str) -> "list[NodeEntry]":
        """Return the entries with this key. A key can be repeated, and the last one counts."""
        return [e for e in self.entries if e.key and e.key.resolved.value == name and not e.key.merges]

    def walk(self) -> "Iterator[Node]":
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += [part for entry in reversed(node.entries) for part in (entry.value, entry.key) if part]

    def reach(self, follow: "Callable[[NodeEntry], bool]") -> "Iterator[Node]":
        """Yield this node and the values below it, through aliases, each once however often it is aliased."""
        pending, seen = [self], set()
        while pending:
            if (node := pending.pop().resolved) not in seen:
                seen.add(node)
                yield node
                pending += [entry.value for entry in reversed(node.entries) if follow(entry)]


@dataclass(slots=True, eq=False)
class NodeEntry:
    """A key with its value, or an item with its dash."""

    start: int
    opened: int  # just after the colon or dash
    key: Node | None
    value: Node

    @property
    def end(self) -> int:
        return self.value.end


def compose(text: str) -> Node:
    """Return the node tree of the first document of a text that is known to load.

    A text without a document gives an empty value.
    """
    stream = events(text)
    for event in stream:
        if type(event) is yaml.DocumentStartEvent:
            marker: Event = event
            return _Composer(text, stream).node(next(stream), marker.end_mark.index)
    return Node("scalar", len(text), len(text))


def block_header(text: str, node: Node) -> str:
    found = _BLOCK_HEADER.match(text, node.start)
    return found.group() if found else ""


def block_indent(text: str, node: Node) -> int:
    """Return how far the lines of a block scalar are indented; 0 if none has text."""
    written = _INDENTED_TEXT.search(text, node.start, node.end)
    meant = _INDENTED_TEXT.search("\n" + node.value)
    return len(written[1]) - len(meant[1]) if written and meant else 0


class _Composer:
    def __init__(self, text: str, stream: Iterator[Event]) -> None:
        self.text = text
        self.stream = stream
        self.anchors: dict[str, Node] = {}

    def node(self, event: Event, opened: int) -> Node:
        start, end = event.start_mark.index, event.end_mark.index
        if type(event) is yaml.AliasEvent:
            return Node("alias", start, end, target=self.anchors[str(event.anchor)])
        if event.anchor or event.tag:
            start = min(self.after_properties(start), end)
        elif start == end and type(event) is yaml.ScalarEvent:
            start = end = opened  # the parser's mark for an empty value can be at the next token
        node = self.scalar(event, start, end) if type(event) is yaml.ScalarEvent else self.collection(event, start)
        node.anchor, node.tag = event.anchor, event.tag
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def after_properties(self, position: int) -> int:
        for _ in ("anchor", "tag"):
            if found := _PROPERTY.match(self.text, position):
                position = next_token(self.text, found.end())
        return position

    def scalar(self, event: Event, start: int, end: int) -> Node:
        node = Node("scalar", start, end, event.style or "", event.value, merges=is_merge_key(event))
        if node.is_block_scalar:
            node.end = self.block_end(node)
        return node

    def block_end(self, node: Node) -> int:
        """Return where a block scalar ends. Blank lines at the end belong to a block scalar only if it keeps them."""
        indent = block_indent(self.text, node)
        keeps = "+" in block_header(self.text, node)
        end = line_end(self.text, node.start)
        for found in BREAK.finditer(self.text, end, node.end):
            line = self.text[found.end() : min(line_end(self.text, found.end()), node.end)]
            if found.end() < node.end and (keeps or (len(line) > indent and node.value.strip("\n"))):
                end = found.end() + len(line)
        return end

    def collection(self, event: Event, start: int) -> Node:
        is_map = type(event) is yaml.MappingStartEvent
        node = Node("map" if is_map else "list", start, start, "flow" if event.flow_style else "")
        position = event.end_mark.index if event.flow_style else start
        while not isinstance(child := next(self.stream), yaml.CollectionEndEvent):
            node.entries.append(self.entry(node, child, position))
            position = node.entries[-1].end
        closing: Event = child
        node.end = closing.end_mark.index if self.text.startswith(("{", "["), start) and node.style else position
        return node

    def entry(self, parent: Node, event: Event, position: int) -> NodeEntry:
        start = next_token(self.text, position)
        if parent.style and self.text.startswith(",", start):
            start = next_token(self.text, start + 1)
        if parent.kind == "list":
            opened = start if parent.style else start + 1
            return NodeEntry(start, opened, None, self.node(event, opened))
        key = self.node(event, start + self.text.startswith("?", start))
        colon = next_token(self.text, key.end)
        opened = colon + 1 if self.text.startswith(":", colon) else key.end
        return NodeEntry(start, opened, key, self.node(next(self.stream), opened))

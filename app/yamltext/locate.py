"""Follows a path through a document, and refuses where an edit could reach a second place."""

from collections.abc import Iterator
from dataclasses import dataclass

from app.yamltext.data import Path
from app.yamltext.errors import EditRefused
from app.yamltext.nodes import Node, NodeEntry
from app.yamltext.scalars import resolve


@dataclass(frozen=True)
class NodePlace:
    """A node with what holds it. The root has neither parent nor entry."""

    node: Node
    parent: Node | None = None
    entry: NodeEntry | None = None

    @property
    def in_flow(self) -> bool:
        return self.parent is not None and self.parent.style == "flow"


def locate(root: Node, path: Path) -> NodePlace:
    """Return the node at the path or, if that does not exist yet, the last one on the way there."""
    place = NodePlace(_editable(root))
    for step in path:
        entry = _own_entry(place.node, step)
        if entry is None:
            break
        place = NodePlace(_editable(entry.value), place.node, entry)
    return place


def check_removable(root: Node, *removed: Node | None) -> None:
    """Refuse to remove a node that holds an anchor which the rest still uses."""
    going = {node for part in removed if part for node in part.walk()}
    if any(node.anchor for node in going) and any(n.target in going and n not in going for n in root.walk()):
        raise EditRefused("anchor", "the value holds an anchor that is used elsewhere")


def check_not_inherited(node: Node, key: str, entries: list[NodeEntry] | None = None) -> None:
    merges = [entry for entry in (node.entries if entries is None else entries) if entry.key and entry.key.merges]
    if any(source.named(key) for entry in merges for source in merged_maps(entry.value)):
        raise EditRefused("anchor", f"{key} comes from a merge key")


def merged_maps(node: Node) -> Iterator[Node]:
    """Yield the node, if it is a mapping, and all that it merges. Of a list: the same for each item."""
    reached = node.reach(lambda entry: entry.key is None or entry.key.merges)
    return (found for found in reached if found.kind == "map")


def _editable(node: Node) -> Node:
    if node.anchor or node.target:
        raise EditRefused("anchor", "the path passes through an anchor or an alias")
    if node.tag:
        raise EditRefused("tag", "the path passes through a tagged node")
    return node


def _own_entry(node: Node, step: str | int) -> NodeEntry | None:
    if node.kind == "scalar" and not node.style and resolve(node.value) is None:
        return None
    if node.kind == "list" and isinstance(step, int) and 0 <= step <= len(node.entries):
        return node.entries[step] if step < len(node.entries) else None
    if node.kind != "map" or isinstance(step, int):
        raise EditRefused("unsupported", f"there is no place for {step!r} in a {node.kind}")
    entry = next(reversed(node.named(step)), None)
    # Parsers disagree on whether a merge key overrides the keys before it.
    check_not_inherited(node, step, node.entries[node.entries.index(entry) :] if entry else None)
    return entry

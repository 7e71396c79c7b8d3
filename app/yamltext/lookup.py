"""Where the values at a path are written. Aliases and merge keys are followed, not refused."""

from app.yamltext.data import Path
from app.yamltext.lines import next_line
from app.yamltext.locate import merged_maps
from app.yamltext.nodes import Node, NodeEntry, compose
from app.yamltext.source import parse


def value_spans(text: str, document: int, path: Path) -> list[tuple[int, int]]:
    """Return where the scalar values at or under the path are written, in order, overridden ones included.

    A span includes quotes. Of a block scalar it covers the lines after the header.
    """
    source = parse(text)
    part, offset = source.part(document), source.span(document)[0]
    root = compose(part)
    nodes = [entry.value for entry in _entries_at(root, path)] if path else [root]
    spans = {_span(part, found) for node in nodes for found in node.reach(lambda _: True) if found.kind == "scalar"}
    return sorted((offset + start, offset + end) for start, end in spans if start < end)


def _entries_at(root: Node, path: Path) -> list[NodeEntry]:
    """Return every entry that the path names, overridden ones too."""
    nodes, entries = [root], []
    for step in path:
        entries = list(dict.fromkeys(entry for node in nodes for entry in _children(node.resolved, step)))
        nodes = [entry.value for entry in entries]
    return entries


def _children(node: Node, step: str | int) -> list[NodeEntry]:
    if isinstance(step, int):
        return node.entries[step : step + 1] if node.kind == "list" and step >= 0 else []
    maps = merged_maps(node) if node.kind == "map" else ()
    return [entry for source in maps for entry in reversed(source.named(step))]


def _span(text: str, node: Node) -> tuple[int, int]:
    if not node.is_block_scalar:
        return node.start, node.end
    return node.end - len(text[next_line(text, node.start) : node.end].lstrip(" \r\n")), node.end

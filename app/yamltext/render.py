"""Writes new values as text. Lines are joined by LF here, and get the file's own line ends when spliced in.

A `model` is a node that the new value should look like: a neighbour, or the value that it replaces.
"""

from typing import Any

from app.yamltext import blocks
from app.yamltext.nodes import Node
from app.yamltext.quoting import can_be_plain, quoted, spelt
from app.yamltext.scalars import resolve
from app.yamltext.style import Style


def has_children(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def block(value: Any, column: int, style: Style, model: Node | None = None) -> str:
    """Write a collection with children in block style, to be placed at the column."""
    entries = (block_entry(key, item, column, style, model) for key, item in _children(value, model))
    return ("\n" + " " * column).join(entries)


def block_entry(key: str | None, value: Any, column: int, style: Style, siblings: Node | None) -> str:
    """Write a key with its value or, without a key, a list item."""
    model = _model(siblings, key)
    opening = style.dash if key is None else _key(key, style, siblings, in_flow=False) + ": "
    if has_children(value) and not (model and model.style == "flow" and model.entries):
        if key is None:
            return opening + block(value, column + len(opening), style, model)
        inner = column + child_indent(value, style)
        return f"{opening.rstrip()}\n{' ' * inner}{block(value, inner, style, model)}"
    if wants_block_scalar(value, style):
        return opening + blocks.literal(value, column, len(opening) if key is None else style.indent)
    if isinstance(value, str):
        return opening + string(value, style, _quote(siblings, key), in_flow=False)
    return opening + flow(value, style, model)


def child_indent(value: Any, style: Style) -> int:
    return style.list_indent if isinstance(value, list) else style.indent


def wants_block_scalar(value: Any, style: Style) -> bool:
    return style.block_scalars and isinstance(value, str) and "\n" in value and blocks.can_hold(value)


def flow(value: Any, style: Style, model: Node | None = None, margin: str | None = None) -> str:
    """Write any value in flow style: on one line or, given the margin of its first line, one entry per line."""
    if isinstance(value, str):
        return string(value, style, "", in_flow=True)
    if not isinstance(value, dict | list):
        return spelt(value)
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    inner = None if margin is None else margin + style.flow_indent
    entries = [flow_entry(key, item, style, model, inner) for key, item in _children(value, model)]
    if entries and margin is not None:
        return f"{opening}\n{inner}" + f",\n{inner}".join(entries) + f"\n{margin}{closing}"
    padding = style.map_padding if entries and isinstance(value, dict) else ""
    return opening + padding + style.comma.join(entries) + padding + closing


def flow_entry(key: str | None, value: Any, style: Style, siblings: Node | None, margin: str | None) -> str:
    opening = ""
    if key is not None:
        opening = _key(key, style, siblings, in_flow=True)
        opening += style.colon if opening.endswith('"') else ": "
    if isinstance(value, str):
        return opening + string(value, style, _quote(siblings, key), in_flow=True)
    return opening + flow(value, style, _model(siblings, key), margin)


def string(value: str, style: Style, quote: str, in_flow: bool) -> str:
    if style.json:
        return quoted(value, '"')
    if not quote and can_be_plain(value, in_flow):
        return value
    spares_escapes = ('"' in value or "\\" in value) and "'" not in value
    return quoted(value, quote or ("'" if spares_escapes else style.quote))


def _key(key: str, style: Style, siblings: Node | None, in_flow: bool) -> str:
    keys = [entry.key for entry in siblings.entries if entry.key] if siblings else []
    return string(key, style, _chosen_quote(keys), in_flow)


def _children(value: Any, model: Node | None) -> list[tuple[str | None, Any]]:
    """Return a collection's children in the order in which to write them.

    Keys that the model has too come in its order, each in the place of one of them.
    """
    if isinstance(value, list):
        return [(None, item) for item in value]
    known = dict.fromkeys(e.key.value for e in (model.entries if model else []) if e.key and e.key.value in value)
    in_order = iter(known)
    return [(name, value[name]) for name in (next(in_order) if key in known else key for key in value)]


def _model(siblings: Node | None, key: str | None) -> Node | None:
    if siblings is None:
        return None
    entries = siblings.named(key) if key is not None else [e for e in siblings.entries[-1:] if not e.key]
    return entries[-1].value if entries else None


def _quote(siblings: Node | None, key: str | None) -> str:
    """Return the quote that the neighbours of a new string use, or none."""
    if siblings is None:
        return ""
    entries = (key is not None and siblings.named(key)) or siblings.entries
    return _chosen_quote([entry.value for entry in entries])


def _chosen_quote(nodes: list[Node]) -> str:
    """Return the quote character that these strings use by choice, or none.

    Quotes are a habit where no string goes without, and one has them although it could.
    """
    scalars = [node for node in nodes if node.kind == "scalar" and not node.is_block_scalar]
    if any(not node.style and isinstance(resolve(node.value), str) for node in scalars):
        return ""
    return next((node.style for node in reversed(scalars) if node.style and can_be_plain(node.value)), "")

"""Edits inside one document. Each returns the new text, or raises `EditRefused`."""

from collections.abc import Iterator
from dataclasses import replace as changed
from typing import Any

from app.yamltext import block_entries, flow_entries
from app.yamltext.data import MISSING, EditStep, Path, check_writable, steps_between, value_at, with_value
from app.yamltext.errors import EditRefused, Unreadable
from app.yamltext.lines import Splice, spliced
from app.yamltext.locate import check_not_inherited, check_removable, locate
from app.yamltext.nodes import Node, compose
from app.yamltext.replace import replace
from app.yamltext.source import SourceText, first_right, parse
from app.yamltext.style import Habits, Style


def set_value(text: str, document: int, path: Path, value: Any) -> str:
    """Return the text with the value set at the path.

    It adds missing keys and parents. Of a collection, only the parts that differ are touched.
    """
    check_writable(value, len(path))
    old = _data(text, document)
    new = with_value(old, path, value)
    return _edited(parse(text), document, list(steps_between(old, new)), new)


def insert_item(text: str, document: int, path: Path, index: int | None, value: Any) -> str:
    """Return the text with an item inserted into the list at the path.

    Appends if the index is None. Creates the list if it is missing or null.
    """
    check_writable(value, len(path))
    old = _data(text, document)
    items = value_at(old, path)
    items = [] if items is MISSING or items is None else items
    if not isinstance(items, list) or not 0 <= (index or 0) <= len(items):
        raise EditRefused("unsupported", "there is no such place in a list")
    index = len(items) if index is None else index
    if not items:
        return set_value(text, document, path, [value])
    new = with_value(old, path, [*items[:index], value, *items[index:]])
    return _edited(parse(text), document, [EditStep("insert", (*path, index), value)], new)


def remove(text: str, document: int, path: Path) -> str:
    """Removes a key or an item. The last one leaves `{}` or `[]`."""
    old = _data(text, document)
    if not path or value_at(old, path) is MISSING:
        raise EditRefused("unsupported", "there is no such key or item")
    return _edited(parse(text), document, [EditStep("remove", path)], with_value(old, path, MISSING))


def _data(text: str, document: int) -> Any:
    source = parse(text)
    source.span(document)
    return source.data[document] if source.data else None


def _edited(source: SourceText, document: int, steps: list[EditStep], new: Any) -> str:
    if not steps:
        return source.text
    intended = [*source.data[:document], new, *source.data[document + 1 :]]
    return first_right(_candidates(source, document, steps), intended, source.text)


def _candidates(source: SourceText, document: int, steps: list[EditStep]) -> Iterator[str]:
    """Yield the possible edited texts, best first.

    A block scalar can swallow the comments or blank lines after it. Then the string is quoted instead.
    """
    start, end = source.span(document)
    style = source.style(without=document)
    for block_scalars in (True, False):
        part = source.part(document)
        try:
            for batch in _batches(steps):
                part = _applied(part, batch, changed(style, block_scalars=block_scalars))
        except Unreadable:
            continue
        yield source.text[:start] + part + source.text[end:]


def _batches(steps: list[EditStep]) -> list[list[EditStep]]:
    """Group the steps that can be made on one parse. Replacements never overlap, so one parse serves them all."""
    replacements = [step for step in steps if step.verb == "replace"]
    return [batch for batch in (replacements, *([step] for step in steps if step.verb != "replace")) if batch]


def _applied(text: str, steps: list[EditStep], base: Style) -> str:
    root = compose(text)
    habits = Habits(text, root, base)
    return spliced(text, [splice for step in steps for splice in _SPLICERS[step.verb](text, root, step, habits)])


def _replace(text: str, root: Node, step: EditStep, habits: Habits) -> list[Splice]:
    place = locate(root, step.path)
    check_removable(root, place.node)
    return replace(text, place, step.value, habits.at(place.node.start))


def _insert(text: str, root: Node, step: EditStep, habits: Habits) -> list[Splice]:
    node, last = locate(root, step.path[:-1]).node, step.path[-1]
    key, index = (last, len(node.entries)) if isinstance(last, str) else (None, last)
    if not node.entries or index > len(node.entries):
        raise EditRefused("unsupported", "an earlier step did not read back as intended")
    style = habits.at(node.entries[index - 1].end if index else node.start)
    insert = flow_entries.insert if node.style else block_entries.insert
    return insert(text, node, index, key, step.value, style)


def _remove(text: str, root: Node, step: EditStep, habits: Habits) -> list[Splice]:
    node, last = locate(root, step.path[:-1]).node, step.path[-1]
    if locate(root, step.path).parent is not node:
        raise EditRefused("unsupported", "an earlier step did not read back as intended")
    going = node.named(last) if isinstance(last, str) else [node.entries[last]]
    if isinstance(last, str):
        check_not_inherited(node, last)
    check_removable(root, *(part for entry in going for part in (entry.key, entry.value)))
    if len(going) == len(node.entries):
        return _replace(text, root, EditStep("replace", step.path[:-1], {} if node.kind == "map" else []), habits)
    remove_entry = flow_entries.remove if node.style else block_entries.remove
    splices = remove_entry(text, node, node.entries.index(going[-1]))
    if len(going) == 1:
        return splices
    # A repeated key would show its earlier value.
    return [Splice(0, len(text), _applied(spliced(text, splices), [step], habits.usual))]


_SPLICERS = {"replace": _replace, "insert": _insert, "remove": _remove}

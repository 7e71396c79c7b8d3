"""Loads text as data, the way kubectl reads it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from app.yamltext.encoding import BOM
from app.yamltext.errors import Unreadable
from app.yamltext.events import Event, events
from app.yamltext.lines import line_number
from app.yamltext.scalars import as_key, resolve

MAX_DEPTH = 100
MAX_ALIASED_VALUES = 200_000  # in one text; a string counts once more for every 100 characters

_TYPED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null")}


class Document(NamedTuple):
    data: Any
    start: int  # of its `---`, else of its content; not counting a byte order mark


def load_all(text: str) -> list[Any]:
    """Return every document, None for an empty one. A text of only comments has none. Aliases become copies."""
    return [document.data for document in read(text.removeprefix(BOM))]


def read(text: str) -> list[Document]:
    return list(_Loader(text).documents())


def is_merge_key(event: Event) -> bool:
    return bool(event.value == "<<" and not event.style and event.tag in (None, "tag:yaml.org,2002:merge"))


class _Loader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.events = events(text)
        self.anchors: dict[str, Any] = {}
        self.aliased = 0

    def documents(self) -> Iterator[Document]:
        for event in self.events:
            if type(event) is yaml.DocumentStartEvent:
                start: Any = event.start_mark
                self.anchors = {}
                yield Document(self.value(next(self.events), 0), start.index)

    def value(self, event: Event, depth: int) -> Any:
        kind = type(event)
        if kind is yaml.ScalarEvent:
            typed = event.tag in _TYPED_TAGS if event.tag else not event.style
            value = resolve(event.value) if typed else event.value
        elif kind is yaml.AliasEvent:
            return self.copy(self.anchored(event), event, depth)
        else:
            self.check_depth(event, depth)
            value = self.mapping(depth + 1) if kind is yaml.MappingStartEvent else self.sequence(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value
        return value

    def sequence(self, depth: int) -> list[Any]:
        items = []
        while type(event := next(self.events)) is not yaml.SequenceEndEvent:
            items.append(self.value(event, depth))
        return items

    def mapping(self, depth: int) -> dict[str, Any]:
        pairs: dict[str, Any] = {}
        while type(event := next(self.events)) is not yaml.MappingEndEvent:
            key = self.key(event, depth)
            value = self.value(next(self.events), depth)
            if key == "<<" and type(event) is yaml.ScalarEvent and is_merge_key(event):
                self.merge(pairs, value, event)
            else:
                pairs[key] = value
        return pairs

    def key(self, event: Any, depth: int) -> str:
        if type(event) is yaml.ScalarEvent:
            if event.anchor:
                self.value(event, depth)
            return str(event.value) if event.style or event.tag else as_key(event.value)
        if type(event) is yaml.AliasEvent and not isinstance(key := self.anchored(event), dict | list):
            return str(key)
        raise Unreadable("found a mapping or a list as a key, as in a template", self.line(event))

    def merge(self, pairs: dict[str, Any], merged: Any, event: Event) -> None:
        for source in merged if isinstance(merged, list) else [merged]:
            if not isinstance(source, dict):
                raise Unreadable("a merge key needs a mapping or a list of mappings", self.line(event))
            pairs.update({key: value for key, value in source.items() if key not in pairs})

    def anchored(self, alias: Event) -> Any:
        if alias.anchor not in self.anchors:
            raise Unreadable("found an alias without a complete anchor before it", self.line(alias))
        return self.anchors[alias.anchor]

    def copy(self, value: Any, alias: Event, depth: int) -> Any:
        self.aliased += 1 + (len(value) // 100 if isinstance(value, str) else 0)
        if self.aliased > MAX_ALIASED_VALUES:
            raise Unreadable(f"aliases expand to more than {MAX_ALIASED_VALUES:,} values", self.line(alias))
        if not isinstance(value, dict | list):
            return value
        self.check_depth(alias, depth)
        if isinstance(value, list):
            return [self.copy(item, alias, depth + 1) for item in value]
        return {key: self.copy(item, alias, depth + 1) for key, item in value.items()}

    def check_depth(self, event: Event, depth: int) -> None:
        if depth >= MAX_DEPTH:
            raise Unreadable(f"nested more than {MAX_DEPTH} levels deep", self.line(event))

    def line(self, event: Event) -> int:
        return line_number(self.text, event.start_mark.index)

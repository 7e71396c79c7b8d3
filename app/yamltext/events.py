"""A text as a stream of parser events, whose marks are offsets into that text."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from app.yamltext import slips
from app.yamltext.errors import Unreadable
from app.yamltext.lines import line_number, next_line

# PyYAML's stubs give every field of an event a loose or optional type.
Event = Any

_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*[^\s\]])')
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\]]|[^\s,:{}\[\]]+')
_IDLE_TABS = re.compile(r"(?<![ \t])[ \t]++(?=#|[\r\n]|\Z)")


def events(text: str) -> Iterator[Event]:
    """Yield the text's parser events.

    The text must not start with a byte order mark, which libyaml leaves out of its count.
    """
    if is_json(text):
        return _json_events(text)
    return _yaml_events(_without_idle_tabs(text) if "\t" in text else text)


def is_json(text: str) -> bool:
    """Return whether the text is JSON.

    An empty `{}` or `[]` counts as YAML: it is how an empty values file is written.
    """
    try:
        return bool(_JSON_START.match(text) and json.loads(text, parse_int=len))
    except (ValueError, RecursionError):
        return False


def has_stray_tabs(text: str) -> bool:
    """Return whether the text has tabs that `events` accepts and libyaml by itself does not."""
    return "\t" in text and not is_json(text) and not _parses(text)


def _yaml_events(text: str) -> Iterator[Event]:
    try:
        yield from iter(yaml.CBaseLoader(text).get_event, None)
    except yaml.MarkedYAMLError as error:
        line = line_number(text, error.problem_mark.index if error.problem_mark else 0)
        if slip := slips.behind_error(text, line):
            raise Unreadable(slips.CAUSES[slip.kind], slip.line, slip) from None
        raise Unreadable(error.problem or "invalid YAML", line) from None
    except yaml.reader.ReaderError as error:
        raise Unreadable(error.reason, text.encode().count(b"\n", 0, error.position) + 1) from None
    except UnicodeError:
        raise Unreadable("invalid Unicode character") from None


def _without_idle_tabs(text: str) -> str:
    """Return a copy of the same length that has spaces for the tabs at line ends, which libyaml can trip over."""
    spaced = _IDLE_TABS.sub(lambda found: " " * len(found.group()), text)
    if spaced == text or _parses(text):
        return text
    parts, position = [], 0
    for event in _yaml_events(spaced):
        if type(event) is yaml.ScalarEvent:
            start, end = _scalar_body(text, event)
            parts += [spaced[position:start], text[start:end]]
            position = end
    return "".join(parts) + spaced[position:]


def _parses(text: str) -> bool:
    try:
        return all(_yaml_events(text))
    except Unreadable:
        return False


def _scalar_body(text: str, event: Event) -> tuple[int, int]:
    """Return the span of a scalar in which a tab is part of the value."""
    start, end = event.start_mark.index, event.end_mark.index
    if event.style in ("|", ">"):
        return min(next_line(text, start), end), end
    return (start, end) if event.style else (end, end)


def _json_events(text: str) -> Iterator[Event]:
    """Yield the parser events of a JSON text.

    libyaml refuses some valid JSON, such as surrogate pairs and long keys.
    """
    yield yaml.DocumentStartEvent(_mark(0), _mark(0), explicit=False)
    for found in _JSON_TOKEN.finditer(text):
        yield _json_event(found.group(), _mark(found.start()), _mark(found.end()))
    yield yaml.DocumentEndEvent(_mark(len(text)), _mark(len(text)), explicit=False)


def _json_event(token: str, start: Any, end: Any) -> Event:
    if token in ("{", "["):
        opening = yaml.MappingStartEvent if token == "{" else yaml.SequenceStartEvent
        return opening(None, None, True, start, end, flow_style=True)
    if token in ("}", "]"):
        return (yaml.MappingEndEvent if token == "}" else yaml.SequenceEndEvent)(start, end)
    value, style = (json.loads(token), '"') if token[0] == '"' else (token, "")
    return yaml.ScalarEvent(None, None, (True, True), value, start, end, style)


def _mark(index: int) -> Any:
    return yaml.Mark("", index, 0, 0, None, 0)

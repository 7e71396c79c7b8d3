"""A map or a list of values that is printed whole, or entry by entry in a loop."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from app import yamltext
from app.engine.expressions import inserted
from app.engine.stages.helm.guesses.clues import Clues, Guess, Slot, leads_to, words
from app.engine.stages.helm.guesses.scalars import nearness, printed_part, typed
from app.engine.stages.helm.sketch.syntax import ACTION
from app.engine.stages.helm.sketch.terms import NEW_ENTRY, NEW_KEY
from app.engine.stages.helm.values import Setting, is_scalar, settings_between, text_of, with_settings
from app.kube import ABSENT, FieldChange, FieldPath, Key, applied, keys_of, nodes, value_at
from app.yamltext import Path

ANY_ITEM = Key(())  # stands for an item of a list without keys
_MASK = re.compile(r"yeke_action_(\d+)_|#yeke_line_(\d+)_")
_MAX_COPIED = 2
_SEPARATORS = ",; \n"


def blocks(clues: Clues, field: FieldChange) -> Iterator[Guess]:
    for slot in (*clues.slots, *_verbatim_loops(clues)):
        for score, depth in _depths(slot, field.path) if not slot.before and not slot.is_key else ():
            top, rest = field.path[:depth], field.path[depth:]
            if ANY_ITEM in rest or not (rest or isinstance(field.new or field.old, dict | list)):
                continue
            score += _agreement(_as_data(slot.value), value_at(clues.declared, top), rest, field)
            fellows = [other for other in clues.fields if other.path[:depth] == top and field in clues.fields]
            for bonus, fields in ((0.5, fellows), (0, [field])) if len(fellows) > 1 else ((0, [field]),):
                new = _changed(slot.value, [replace(one, path=one.path[depth:]) for one in fields])
                if slot.value == "" and isinstance(new, dict | list):
                    yield clues.guess(score + bonus + 0.1, slot, field, [Setting(slot.path, yamltext.dump(new))])
                yield clues.guess(score + bonus, slot, field, settings_between(slot.path, slot.value, new))
            if not slot.value and value_at(clues.declared, top) and (whole := value_at(clues.wanted, top)):
                # The value may take the place of the template's own default.
                yield clues.guess(min(score, 7), slot, field, [Setting(slot.path, whole)])


def entries(clues: Clues, field: FieldChange) -> Iterator[Guess]:
    """A new entry for a loop, with the keys that the loop's body reads."""
    keys = keys_of(field.path)
    for path, slots in _loops(clues).items() if field.old is ABSENT else ():
        inside = [slot for slot in slots if slot.line and leads_to(keys, slot.line.place)]
        collection = value_at(clues.values, path)
        for step, entry in _new_entries(collection, inside, field) if path else ():
            score = 9 if len(inside) * 2 > len(slots) else 3
            score -= 2 * (len(_leaves(entry)) + isinstance(step, str) < len(_leaves(field.new)))  # it leaves a part out
            yield clues.guess(score, replace(inside[0], path=path), field, [Setting((*path, step), entry)])


def whole_items(clues: Clues, field: FieldChange) -> Iterator[Guess]:
    """Yields a loop's list without one of its items, or with one that a namesake list elsewhere in the values has.

    That serves where an item's position shows in what the loop prints, so that all later items change too.
    """
    if not isinstance(field.path[-1], Key) or ABSENT not in (field.old, field.new) or not clues.fields[1:]:
        return
    was, now = repr(clues.declared), repr(clues.wanted)
    for path, slots in _loops(clues).items():
        items, slot = value_at(clues.values, path), max(slots, key=lambda one: nearness(one, field))
        if not isinstance(items, list) or nearness(slot, field) < 11:
            continue
        changed = [[*items[:at], *items[at + 1 :]] for at, item in enumerate(items) if _shows(item, was, but_not=now)]
        namesakes = (held for at, held in nodes(clues.values) if at[-1:] == path[-1:] and isinstance(held, list))
        others = {repr(item): item for held in namesakes for item in held if _shows(item, now, but_not=was)}
        for item in sorted(others.values(), key=lambda one: -len(_leaves(one)))[:_MAX_COPIED]:
            changed += ([*items[:at], item, *items[at:]] for at in reversed(range(len(items) + 1)))
        for rank, new in enumerate(changed):
            yield clues.guess(11 - rank / 100, replace(slot, path=path), field, [Setting(path, new)])


def _shows(item: Any, text: str, but_not: str) -> bool:
    """Returns whether all of an item's values turn up in one text, and not in the other."""
    values = list(map(text_of, _leaves(item)))
    return all(value in text for value in values) and not all(value in but_not for value in values)


def entries_in_text(clues: Clues, field: FieldChange) -> Iterator[Guess]:
    """Yields new entries for a loop that prints into one string, as in `--gates=Alpha=true,Beta=false`."""
    added = inserted(field.old, field.new) if isinstance(field.old, str) and isinstance(field.new, str) else ""
    for path, slots in _loops(clues).items() if added.strip(_SEPARATORS) and _as_data(field.new) is field.new else ():
        slot, collection = max(slots, key=lambda one: nearness(one, field)), value_at(clues.values, path)
        is_map = isinstance(collection, dict) or (not collection and any(NEW_KEY in one.path for one in slots))
        lead = re.split(r"[^-]", slots[0].before[::-1])[0]  # the dashes that the loop puts before each entry
        separators = [sign for sign in _SEPARATORS if sign in added]
        for separator in separators if path and nearness(slot, field) > 5 and not is_scalar(collection) else ():
            texts = [text.strip().removeprefix(lead) for text in added.split(separator) if text.strip(_SEPARATORS)]
            if is_map:
                pairs = (re.split(r" ?= ?|: ?| |$", text, maxsplit=1) for text in texts)
                settings = [Setting((*path, key), typed(text, 0)[0]) for key, text in pairs]
            else:
                settings = [Setting((*path, at), text) for at, text in enumerate(texts, len(collection or ()))]
            yield clues.guess(nearness(slot, field) + 2, replace(slot, path=path), field, settings)


def entries_by_name(clues: Clues, field: FieldChange) -> Iterator[Guess]:
    """Yields a named item whole, for a map of names whose entry may be a plain value or the rest of the item."""
    at, key = next(((at, s) for at, s in reversed(list(enumerate(field.path))) if isinstance(s, Key)), (0, ANY_ITEM))
    item = _without_name(value_at(clues.wanted, field.path[: at + 1]))
    for slot in clues.holes if isinstance(item, dict) and key != ANY_ITEM else ():
        if slot.path[-1] == key.stated.get("name") and nearness(slot, field) > 5:
            yield clues.guess(6, slot, field, [Setting(slot.path, item["value"] if list(item) == ["value"] else item)])


def _loops(clues: Clues) -> dict[Path, list[Slot]]:
    """Returns the holes that a new entry would fill, for each collection that the template loops over."""
    loops: dict[Path, list[Slot]] = {}
    for slot in clues.holes:
        if slot.is_new_entry:
            loops.setdefault(slot.path[: _entry_at(slot.path)], []).append(slot)
    return loops


def _leaves(value: Any) -> list[Any]:
    return [leaf for _, leaf in nodes([value]) if is_scalar(leaf)]


def _verbatim_loops(clues: Clues) -> Iterator[Slot]:
    """`- {{ . }}` prints a list as `toYaml` would."""
    for slot in clues.holes:
        line = slot.line
        if line and not line.key and slot.path[1:] and _entry_at(slot.path) == len(slot.path) - 1 and line.things[1:]:
            outer = replace(line, things=line.things[:-1])
            yield replace(slot, path=slot.path[:-1], value=value_at(clues.values, slot.path[:-1]), line=outer)


def _depths(slot: Slot, path: FieldPath) -> Iterator[tuple[float, int]]:
    """Each way in which the slot may hold the start of the path: a score, and the number of steps that it covers."""
    ends = [0, *(at + 1 for at, step in enumerate(path) if isinstance(step, str))]
    keys, line = keys_of(path), slot.line
    if is_scalar(slot.value) and not (isinstance(slot.value, str) and line and not line.key):
        return
    if line and leads_to(line.place, keys):
        in_item = bool(line.things[1:]) and line.things[-1].place == line.place
        yield 9 - (0 if slot.value else 0.3 * (len(keys) - len(line.place))), ends[len(line.place)] + in_item
    else:
        name = words(line.place[-1] if line and line.place else str(slot.path[-1]))
        yield from (
            (3.5 if line else 1.5, ends[n + 1]) for n, key in enumerate(keys) if n and name >= words(key) > frozenset()
        )


def _agreement(value: Any, rendered: Any, rest: FieldPath, field: FieldChange) -> float:
    """Whether the value is what was rendered there, and holds what is to change."""
    if field.old is not ABSENT and rest:
        held = value_at(value, rest)
        return 3 if held == field.old else 0 if held is not ABSENT else -4
    if isinstance(value, dict) and value and isinstance(rendered, dict):
        return 0.5 if any(key in rendered for key in value) else -3
    return 2 if value and value == rendered else 0


def _changed(value: Any, fields: Sequence[FieldChange]) -> Any:
    first = fields[0]
    if isinstance(value, str) and value:
        return _changed_text(value, fields)
    if isinstance(value, dict) and first.path and isinstance(first.path[0], Key):
        return with_settings(value, filter(None, map(_by_name, fields)))
    start = value or ([] if not first.path and isinstance(first.old, list) else ABSENT)
    new = applied({"value": start}, [replace(one, path=("value", *one.path)) for one in fields]).get("value", ABSENT)
    return new if new is not ABSENT else type(value)() if value else value


def _changed_text(value: str, fields: Sequence[FieldChange]) -> str:
    """Some charts take YAML as text, to pass it through `tpl`."""
    data, (text, actions) = _as_data(value), _masked(value)
    try:
        text = yamltext.set_value(text, 0, (), _changed(data, fields)) if data is not value else text
    except yamltext.EditRefused:
        return value
    return _MASK.sub(lambda mask: actions[int(mask[1] or mask[2])], text)


def _as_data(value: Any) -> Any:
    """Returns the map or list that a text holds, or else the value itself."""
    try:
        data = next(iter(yamltext.load_all(_masked(value)[0])), None) if isinstance(value, str) else None
    except yamltext.Unreadable:
        return value
    return data if isinstance(data, dict | list) else value


def _masked(text: str) -> tuple[str, list[str]]:
    """Returns a template as valid YAML, and its actions. One on a line of its own becomes a comment."""
    actions: list[str] = []

    def mask(action: re.Match[str]) -> str:
        around = text[: action.start()].rpartition("\n")[2] + text[action.end() :].partition("\n")[0]
        actions.append(action[0])
        return f"yeke_action_{len(actions) - 1}_" if around.strip() else f"#yeke_line_{len(actions) - 1}_"

    return ACTION.sub(mask, text), actions


def _by_name(field: FieldChange) -> Setting | None:
    """A map of names stands for a list of named items, as `env` often does."""
    key, *rest = field.path
    name = key.stated.get("name") if isinstance(key, Key) else None
    if name is None or rest not in ([], ["value"]):
        return None
    new = _without_name(field.new)
    return Setting((str(name),), new["value"] if isinstance(new, dict) and list(new) == ["value"] else new)


def _entry_at(path: Path) -> int:
    return next((at for at, step in enumerate(path) if step in (NEW_ENTRY, NEW_KEY)), len(path))


def _new_entries(collection: Any, slots: list[Slot], field: FieldChange) -> Iterator[tuple[str | int, Any]]:
    name, wholes, parts = None, [], []
    for slot in slots:
        inner, found = slot.path[_entry_at(slot.path) :], _needed(slot, field)
        if found is ABSENT or NEW_KEY in inner[1:]:
            continue
        if inner[0] == NEW_KEY:
            name = str(found)
        elif inner[1:]:
            parts.append(Setting(tuple(0 if step == NEW_ENTRY else step for step in inner[1:]), found))
        else:
            wholes.append(found)
    is_map = isinstance(collection, dict) or (name is not None and not isinstance(collection, list))
    if is_map and name is None:
        name = str(field.new.get("name", "")) if isinstance(field.new, dict) else ""
    for entry in (*sorted(wholes, key=is_scalar, reverse=True), *([with_settings({}, parts)] if parts else [])):
        if not is_map:
            yield len(collection) if isinstance(collection, list) else 0, entry
        elif name:
            yield name, _without_name(entry) if entry in wholes else entry


def _without_name(item: Any) -> Any:
    return {key: value for key, value in item.items() if key != "name"} if isinstance(item, dict) else item


def _needed(slot: Slot, field: FieldChange) -> Any:
    keys, place = keys_of(field.path), slot.line.place if slot.line else ()
    if slot.is_key:
        return printed_part(slot, keys[-1], ()) if len(place) == len(keys) else ABSENT
    return printed_part(slot, field.new, place[len(keys) :])

"""A value that is printed as the field's text, or as a part of it."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

from app.engine.stages.helm.guesses.clues import Clues, Guess, Slot, leads_to, share, words, words_in
from app.engine.stages.helm.sketch.syntax import ACTION
from app.engine.stages.helm.values import Setting, is_scalar, text_of
from app.kube import ABSENT, FieldChange, applied, keys_of
from app.kube.equality import quantity

_SMALL_NUMBER = re.compile(r"-?(0|[1-9]\d{0,5})(\.\d*[1-9])?")  # Helm prints a larger one as 1e+06


def replacements(clues: Clues, field: FieldChange) -> Iterator[Guess]:
    """Yields guesses for the values whose printed text is part of the field's old text."""
    if not is_scalar(field.old) or not is_scalar(field.new):
        return
    old, new = text_of(field.old), text_of(field.new)
    for slot in clues.slots:
        for text in dict.fromkeys(filter(None, (slot.text, text_of(slot.value)))):
            for cut in _cuts(slot, text, old, new) if text.lower() in old.lower() else ():
                score = nearness(slot, field) + _context(slot, field) - 8 * _is_stuffed(slot, text, cut)
                score += (len(text) == len(old)) + 0.5 * (text == text_of(slot.value))
                is_count = not is_scalar(slot.value) and cut.isdigit() and _SMALL_NUMBER.fullmatch(cut)
                yield from settings_of(
                    clues, score, slot, field, field.new if cut == new else int(cut) if is_count else cut
                )
        for value in _derived(slot, field):
            yield clues.guess(nearness(slot, field) - 2, slot, field, [Setting(slot.path, value)])


def fillings(clues: Clues, field: FieldChange) -> Iterator[Guess]:
    """Yields guesses for the values that the template prints at the field, or inside what is new there."""
    keys = keys_of(field.path)
    for slot in clues.holes:
        if slot.line and leads_to(keys, slot.line.place) and not slot.is_new_entry and not slot.is_key:
            if field.new is ABSENT and len(keys) == len(slot.line.place) and is_scalar(slot.value):
                yield clues.guess(7, slot, field, [Setting(slot.path, ABSENT)])
            found = printed_part(slot, field.new, slot.line.place[len(keys) :])
            if is_scalar(found) and not isinstance(slot.value, dict | list) and found != slot.value:
                is_free = field.old is ABSENT or not slot.text
                yield from settings_of(clues, (9 if is_free else 6) + _context(slot, field), slot, field, found)


def settings_of(clues: Clues, score: float, slot: Slot, field: FieldChange, new: Any) -> Iterator[Guess]:
    for rank, value in enumerate(typed(new, slot.value)):
        yield clues.guess(score - 4 * rank, slot, field, [Setting(slot.path, value)])


def nearness(slot: Slot, field: FieldChange) -> float:
    if slot.line is None:
        return 2.5
    keys, place = keys_of(field.path), slot.line.place
    return 11 if leads_to(keys, place) else 7 if leads_to(place, keys) or place[-1:] == keys[-1:] else 4


def printed_part(slot: Slot, data: Any, keys: tuple[str, ...]) -> Any:
    """Returns the part of `data` that the slot would have to print, from the first item of each list on the way."""
    for key in keys:
        data = data[0] if isinstance(data, list) and data else data
        data = data.get(key, ABSENT) if isinstance(data, dict) else ABSENT
    if not slot.before and not slot.after:
        return data
    rest = f"(.*?){re.escape(slot.after)}" if slot.after else "(.*)"
    found = re.search(re.escape(slot.before) + rest, text_of(data), re.DOTALL)
    return found[1] if found else ABSENT


def _context(slot: Slot, field: FieldChange) -> float:
    """Scores how far the words of the slot's line are the field's too. That tells the arguments of a command apart."""
    own = words(slot.before + " " + slot.after) | words_in(slot.line.place[-1:] if slot.line else ())
    return 3 * (share(own, words_in([list(keys_of(field.path)), field.old, field.new])) - 1) if own else 0


def _is_stuffed(slot: Slot, text: str, cut: str) -> bool:
    """Returns whether a switch or a number would become a text that goes on with further entries."""
    return not isinstance(slot.value, str | list) and bool(re.search(r"[,;\s]", cut)) and text in cut


def _cuts(slot: Slot, text: str, old: str, new: str) -> Iterator[str]:
    """Yields what `text` became, in one of its places or in all."""
    starts = [found.start() for found in re.finditer(_as_word(text), old, re.IGNORECASE)][:50]
    for start in starts:
        head, tail = old[:start], old[start + len(text) :]
        if len(new) >= len(head + tail) and new.startswith(head) and new.endswith(tail):
            cut = new[len(head) : len(new) - len(tail)]
            yield cut if old.startswith(text, start) else cut.lower() if text.islower() else cut.upper()
        elif slot.before and new == head.removesuffix(slot.before) + tail:
            yield ""
    if len(starts) > 1:
        cut = new[starts[0] : starts[0] + len(text) + (len(new) - len(old)) // len(starts)]
        yield from [cut] if re.sub(_as_word(text), lambda _: cut, old) == new else []


def _as_word(text: str) -> str:
    def edge(character: str) -> str:
        return r"\d" if character.isdigit() else "[a-z]" if character.isalpha() else r"[^\s\S]"

    return f"(?<!{edge(text[0])}){re.escape(text)}(?!{edge(text[-1])})"


def typed(new: Any, current: Any) -> list[Any]:
    """Returns the new value in each type to try, its present one first.

    Another helps where a template drops a zero, or fails to quote.
    """
    text = text_of(new)
    if isinstance(current, list):
        return [text.split("," if "," in text else " ")]
    if text in ("true", "false"):
        both: list[Any] = [text == "true", text]
    elif _SMALL_NUMBER.fullmatch(text) or not isinstance(new, str):
        both = [new if not isinstance(new, str) else float(text) if "." in text else int(text), text]
    else:
        return [new]
    if isinstance(current if is_scalar(current) and current != "" else new, str):
        return both[::-1]
    # As a text, a number would also slip past the limits of the chart's schema.
    return both if isinstance(new, str) or not new or not _SMALL_NUMBER.fullmatch(text) else both[:1]


def _derived(slot: Slot, field: FieldChange) -> Iterator[Any]:
    """Yields a number that the template calculates with or gives a unit, or a text that it prints among other lines."""
    old, new, value = field.old, field.new, slot.value
    if slot.line and slot.text is None and all(type(number) is int and number for number in (old, new, value)):
        yield value + new - old
        yield from [] if value * new % old else [value * new // old]
    elif slot.after and (unit := quantity(f"1{slot.after}")) and (amount := quantity(new)):
        yield from [int(amount / unit)] if amount % unit == 0 and not str(new).endswith(slot.after) else []
    elif isinstance(old, str) and isinstance(new, str) and "\n" in old + new and isinstance(value or "", str):
        is_lines = "\n" in value or slot.text == old.rstrip() if value else slot.line and not slot.line.key
        yield from _with_changed_lines(value or "", old.splitlines(), new.splitlines()) if is_lines else ()


def _with_changed_lines(value: str, old: list[str], new: list[str]) -> Iterator[str]:
    lines = [_as_rendered(line, old) for line in value.splitlines()]
    margins = (found[: -len(line)] for line in filter(None, lines) for found in old if found.endswith(line))
    margin = next((margin for margin in margins if not margin.strip()), None)
    if margin is not None or not lines:
        old, new = ([line.removeprefix(margin or "") for line in side] for side in (old, new))
        text = "\n".join(applied({"lines": lines}, [FieldChange(("lines",), old, new)])["lines"])
        yield (text if lines else textwrap.dedent(text)) + "\n" * (value.endswith("\n") or not lines)


def _as_rendered(line: str, rendered: list[str]) -> str:
    """Returns the rendered line that a line with expressions gave, or else the line itself."""
    literals = ACTION.sub("\0", line).split("\0")
    if len(literals) == 1 or not "".join(literals).strip():
        return line
    pattern = re.compile(".*".join(map(re.escape, literals)) + "$")
    return next((found[0] for other in rendered if (found := pattern.search(other))), line)

"""What is known of one rendered object: where its template prints values, and what the values are."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from app.engine.stages.helm.sketch.lines import HOLE, TemplateLine, Thing
from app.engine.stages.helm.sketch.terms import NEW_ENTRY, NEW_KEY, Flip, Guard, Piece, Turn
from app.engine.stages.helm.values import Setting, is_scalar, overlaps, text_of
from app.kube import FieldChange, FieldPath, Key, Obj, keys_of, nodes, value_at
from app.yamltext import Path

Part = tuple[Setting, ...]  # settings that make sense only together
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_FILLERS = {"spec", "template", "metadata", "container", "enabled", "enable", "create"}


class Guess(NamedTuple):
    score: float
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class Slot:
    """A value that could be set. Without a line, it is only known to exist."""

    path: Path
    value: Any
    text: str | None = None  # what its hole prints now, which may be a fallback
    line: TemplateLine | None = None
    before: str = ""  # the literal text around the hole
    after: str = ""
    guards: tuple[Guard, ...] = ()
    is_key: bool = False

    @property
    def is_new_entry(self) -> bool:
        return NEW_ENTRY in self.path or NEW_KEY in self.path

    def may_print(self, path: FieldPath) -> bool:
        """Returns whether its hole is the field, a part of it, or a block that holds it."""
        keys, line = keys_of(path), self.line
        is_block = line is not None and not self.before and (not line.key or not is_scalar(self.value))
        return line is not None and (leads_to(keys, line.place) or (is_block and leads_to(line.place, keys)))


@dataclass(frozen=True)
class Clues:
    values: dict[str, Any]
    lines: Sequence[TemplateLine]
    mentions: Mapping[Path, int]
    read_from_variables: frozenset[str]
    prefix: Path  # where the values of the object's own chart lie
    declared: Obj
    wanted: Obj | None
    fields: Sequence[FieldChange]

    @cached_property
    def holes(self) -> list[Slot]:
        return [slot for line in self.lines for part in (line.key, line.value) for slot in self._slots(line, part)]

    @cached_property
    def slots(self) -> list[Slot]:
        known = (Slot(path, value) for path, value in nodes(self.values))
        return [*(slot for slot in self.holes if not slot.is_new_entry), *known]

    @cached_property
    def printed(self) -> set[Path]:
        """The paths of holes, and their parents."""
        return {slot.path[:end] for slot in self.holes for end in range(len(slot.path) + 1)}

    def guess(self, score: float, slot: Slot, field: FieldChange, settings: Iterable[Setting]) -> Guess:
        """Returns a scored guess of these settings, which also turns the switches that keep the slot from being
        printed.
        """
        part = tuple(settings)
        score += self.name_fit(slot.path, field) + self.misfit(slot.line, field.path) - self._sharing(slot.path)
        flips = [self._enabling(guard, part) for guard in slot.guards if guard.holds is False]
        score -= sum(6 if flip is None else 1.5 * len(flip) for flip in flips)
        return Guess(score, (part, *((setting,) for flip in flips for setting in flip or ())))

    def name_fit(self, path: Path, field: FieldChange) -> float:
        """Scores a value's name, up to 2 if it says which field and which object.

        A subchart cannot see its parent's values.
        """
        own = [words(step) - _FILLERS for step in path if isinstance(step, str)] or [frozenset()]
        near, ends = _names_of(field.path, self.declared["kind"], self.declared["metadata"]["name"])
        last = max((share(own[-1], end) for end in ends), default=0)
        is_foreign = path[: len(self.prefix)] != self.prefix and path[0] != "global"
        return last + share(frozenset().union(*own), near) - 3 * is_foreign

    def misfit(self, line: TemplateLine | None, path: FieldPath) -> float:
        """Scores a line, below zero if it belongs to another document of the template or another item of a list."""
        if line is None:
            return 0
        document, *items = line.things
        score = 2 * _naming(document.kinds, self.declared["kind"])
        score += _naming(document.names, self.declared["metadata"]["name"])
        return score + sum(_naming(item.names, name) for item in items for name in _names_at(item, path))

    def resolved(self, flip: Flip) -> Part | None:
        """Returns the settings that flip a switch, or None if unknown, as for a list that is to be filled."""
        settings = [Setting(path, self._turned(path, to) if isinstance(to, Turn) else to) for path, to in flip]
        usable = all(to is not None and path and NEW_ENTRY not in path and NEW_KEY not in path for path, to in settings)
        return tuple(settings) if usable else None

    def _turned(self, path: Path, turn: Turn) -> Any:
        value = value_at(self.values, path)
        if isinstance(value, bool):
            return turn.value if value != turn.value else None
        if value in ("true", "false"):
            return text_of(value == "false")
        if turn is Turn.OFF:
            return type(value)() if value else None
        return True if not isinstance(value, str | list | dict | int) and path not in self.printed else None

    def _enabling(self, guard: Guard, part: Part) -> Part | None:
        rests = [tuple(s for s in flip if not any(overlaps(s.path, own.path) for own in part)) for flip in guard.flips]
        return min((found for rest in rests if (found := self.resolved(rest)) is not None), key=len, default=None)

    def _sharing(self, path: Path) -> float:
        return 1.5 if path[:1] == ("global",) else 0.8 if self.mentions.get(path, 0) > 1 else 0

    def _slots(self, line: TemplateLine, pieces: list[Piece]) -> Iterator[Slot]:
        for at, piece in enumerate(pieces):
            before = "".join(reversed(list(_literals(pieces[:at][::-1], piece)))).lstrip(" \"'")
            after = "".join(_literals(pieces[at + 1 :], piece)).partition(" #")[0].rstrip(" \"'")
            for path in filter(None, piece.paths):
                value = value_at(self.values, path)
                yield Slot(path, value, piece.text, line, before, after, piece.guards, pieces is line.key)


def leads_to(start: Sequence[str], place: Sequence[str]) -> bool:
    """Returns whether `place` lies at or under `start`. A key that is not known fits any."""
    return len(start) <= len(place) and all(a == b or HOLE in a + b for a, b in zip(start, place, strict=False))


@lru_cache(maxsize=20_000)
def words(text: str) -> frozenset[str]:
    return frozenset(word.lower().removesuffix("s") or "s" for word in _WORD.findall(text[:2000]))


def words_in(data: Any) -> frozenset[str]:
    """Returns the words in keys and values alike."""
    texts = (text for path, value in nodes([data]) for text in (text_of(value), path[-1]) if isinstance(text, str))
    return frozenset().union(*(words(line) for text in texts for line in text.split("\n")))


def share(some: frozenset[str], others: frozenset[str]) -> float:
    return len(some & others) / len(some) if some else 0


@lru_cache(maxsize=256)
def _names_of(path: FieldPath, kind: str, name: str) -> tuple[frozenset[str], list[frozenset[str]]]:
    """Returns all words that name a field of an object, and those of the path's last two steps."""
    steps = [step.stated if isinstance(step, Key) else step for step in path]
    return words_in([steps, kind, name]), [words_in(step) for step in steps[-2:]]


def _literals(pieces: list[Piece], hole: Piece) -> Iterator[str]:
    """Yields the literal texts up to the next hole, without what is only printed in another branch."""
    for piece in pieces:
        is_otherwise = any(
            a.flips is b.flips and a.holds != b.holds for a in piece.guards for b in hole.guards if b.flips
        )
        if not is_otherwise and all(guard.holds or guard in hole.guards for guard in piece.guards):
            if piece.paths or piece.text is None:
                return
            yield piece.text


def _names_at(item: Thing, path: FieldPath) -> Iterator[str]:
    for at, step in enumerate(path):
        if isinstance(step, Key) and keys_of(path[:at]) == item.place and "name" in step.stated:
            yield str(step.stated["name"])


def _naming(lines: list[TemplateLine], name: str) -> float:
    """Scores lines: 0 if one spells the name, a little less if one might, and much less if none can."""
    texts = [line.text for line in lines]
    if name in texts:
        return 0
    return -0.5 if not texts or any(HOLE in t and all(part in name for part in t.split(HOLE)) for t in texts) else -4

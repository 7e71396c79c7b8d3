"""What an expression stands for: its data, if that is known, and the values that it comes from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, NamedTuple

from app.engine.stages.helm.values import Setting, text_of
from app.yamltext import Path

UNKNOWN: Any = object()
# Steps of a path into an entry that a collection does not have yet. A loop is walked once more for it.
NEW_ENTRY, NEW_KEY = "\0entry", "\0key"
_MOST = 24  # paths or flips that a term keeps


class Maybe(str):
    """A step of a path that is only one of the possible ones."""


class Turn(Enum):
    """As a setting's value: whatever makes it count as true, or as false."""

    ON = True
    OFF = False


Flip = tuple[Setting, ...]


@dataclass(frozen=True, eq=False)
class Guard:
    """A condition under which text is printed. Any one of the flips may reverse it."""

    holds: bool | None
    flips: Sequence[Flip] = ()

    def negated(self) -> "Guard":
        return Guard(None if self.holds is None else not self.holds, self.flips)


class Piece(NamedTuple):
    """Literal text, or, with paths, a hole in which one of those values is printed."""

    text: str | None  # None where unknown
    paths: tuple[Path, ...] = ()
    guards: tuple[Guard, ...] = ()

    @property
    def is_printed(self) -> bool | None:
        return all_hold(self.guards)


@dataclass(frozen=True, eq=False)
class Term:
    data: Any = UNKNOWN
    paths: tuple[Path, ...] = ()
    pieces: Sequence[Piece] = ()  # where it is text that the template put together
    entries: dict[str, "Term"] = field(default_factory=dict)  # those that the template gave it; `set` changes them
    items: Sequence["Term"] = ()
    flips: Sequence[Flip] = ()  # besides those that its paths and pieces imply
    _children: dict[str | int, "Term"] = field(default_factory=dict, init=False)

    def child(self, step: str | int) -> "Term":
        if step == "AsMap":
            return self
        if isinstance(step, str) and step in self.entries:
            return self.entries[step]
        if isinstance(step, int) and 0 <= step < len(self.items):
            return self.items[step]
        if step not in self._children:  # kept, so that what `set` does to it lasts
            self._children[step] = Term(_part(self.data, step), tuple((*path, step) for path in self.paths))
        return self._children[step]

    def printed(self, depth: int = 0) -> list[Piece]:
        if self.pieces:
            return list(self.pieces)
        if self.flips and not self.paths and isinstance(self.data, bool):
            return [Piece("true", guards=(self.as_guard(),)), Piece("false", guards=(self.as_guard().negated(),))]
        pieces = [Piece(None if self.data is UNKNOWN else text_of(self.data), self.paths)]
        for key, entry in self.entries.items() if depth < 3 else ():
            pieces += [Piece(f"\n{'  ' * depth}{key}: "), *entry.printed(depth + 1)]
        for item in self.items if depth < 3 else ():
            pieces += [Piece(f"\n{'  ' * depth}- "), *item.printed(depth + 1)]
        return pieces

    def as_guard(self) -> Guard:
        holds = True if self.entries or self.items else None if self.data is UNKNOWN else bool(self.data)
        turns = (Turn.ON, Turn.OFF) if holds is None else (Turn(not holds),)
        own = [(Setting(path, turn),) for path in self.paths for turn in turns]
        inner = dict.fromkeys(guard for piece in self.pieces if piece.text != "" for guard in piece.guards)
        return Guard(holds, [*self.flips, *own, *(flip for guard in inner for flip in guard.flips)][:_MOST])


def all_hold(guards: Iterable[Guard]) -> bool | None:
    found = {guard.holds for guard in guards}
    return False if False in found else None if None in found else True


def guarded(pieces: Iterable[Piece], *guards: Guard) -> Iterator[Piece]:
    return (Piece(piece.text, piece.paths, (*guards, *piece.guards)) for piece in pieces)


def text_from(pieces: Sequence[Piece]) -> Term:
    texts = [piece.text if printed else None for piece in pieces if (printed := piece.is_printed) is not False]
    holes = [piece for piece in pieces if piece.paths or (piece.text or "").strip()]
    paths = paths_in(holes) if all(piece.paths for piece in holes) else ()
    return Term(UNKNOWN if None in texts else "".join(filter(None, texts)), paths, pieces)


def paths_in(holders: Iterable[Piece | Term]) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(path for holder in holders for path in holder.paths))


def either(guard: Guard, this: Term, otherwise: Term) -> Term:
    """Returns `this` if the guard holds, else the other. The result keeps both, since an edit may turn the guard."""
    first, second = (otherwise, this) if guard.holds is False else (this, otherwise)
    joined = Term(
        UNKNOWN if guard.holds is None else first.data,
        paths_in([first, second])[:_MOST],
        entries=second.entries | first.entries,
        items=first.items or second.items,
        flips=[*guard.flips, *first.flips][:_MOST],
    )
    if joined.entries or joined.items or len(this.pieces) + len(otherwise.pieces) > 2000:
        return joined
    return replace(joined, pieces=[*guarded(this.printed(), guard), *guarded(otherwise.printed(), guard.negated())])


def _part(data: Any, step: str | int) -> Any:
    if isinstance(data, dict):
        return data.get(step)
    if isinstance(data, list) and isinstance(step, int) and 0 <= step < len(data):
        return data[step]
    return UNKNOWN if data is UNKNOWN else None

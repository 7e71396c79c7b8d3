"""Takes a change apart, has each part guessed at in every way, and puts the guesses in order."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from statistics import mean
from typing import Any

from app import yamltext
from app.engine.copies import copies
from app.engine.expressions import Expressions
from app.engine.stages.helm.guesses import blocks, images, scalars, switches, unnamed
from app.engine.stages.helm.guesses.blocks import ANY_ITEM
from app.engine.stages.helm.guesses.clues import Clues, Guess
from app.engine.stages.helm.values import Setting, overlaps, settings_between, text_of
from app.kube import ABSENT, FieldChange, Identity, Key, differences, keys_of, value_at
from app.kube.pairing import paired
from app.yamltext.data import differing_runs, same

_MAX_FIELDS = 12  # that are looked at together; the others get their turn once these are settled
_MAX_DEPTH = 3
_MAX_SPARING = 2  # of the best guesses are also tried in a way that spares the fields that share their value
_WAYS = (
    scalars.replacements,
    scalars.fillings,
    blocks.blocks,
    blocks.entries,
    blocks.whole_items,
    blocks.entries_in_text,
    blocks.entries_by_name,
    unnamed.beside_their_like,
)
_EXPRESSION = re.compile(r"(?:\s*\{\{-\s|\{\{).*?(?:\s-\}\}\s*|\}\})", re.DOTALL)  # with the space that it trims


def ranked(clues: Clues) -> list[Guess]:
    """Returns the guesses, best first. A guess that explains several fields comes before one that explains each."""
    guesser = _Guesser(clues)
    # An item whose key changed is guessed at as one change. Switching the old one off would leave a copy to be made.
    renamed = [field.replaces for field in clues.fields if field.replaces]
    fields = [field for field in clues.fields if field.old not in renamed]
    fields = fields[:_MAX_FIELDS] if clues.wanted else [FieldChange((), clues.declared, ABSENT)]
    each = [guesser.at(field) for field in (*fields, *_renamed_keys(fields))]
    alike: dict[str, list[Guess]] = {}
    for guess in _keeping_expressions(clues, chain(*each, _behind_one_switch(each))):
        alike.setdefault(_key(guess), []).append(guess)
    best = (max(same_one, key=_score)._replace(score=_summed(same_one)) for same_one in alike.values())
    guesses = sorted(best, key=_score, reverse=True)
    return sorted([*guesses, *_sparing_followers(clues, guesses[:_MAX_SPARING])], key=_score, reverse=True)


def _keeping_expressions(clues: Clues, guesses: Iterable[Guess]) -> Iterator[Guess]:
    """Yields the guesses with the templates that their values hold for `tpl`, and none that would lose one."""
    expressions = Expressions(_EXPRESSION, clues.fields)

    def kept(setting: Setting) -> Setting:
        return setting._replace(value=expressions.kept(value_at(clues.values, setting.path), setting.value))

    for guess in guesses:
        with suppress(LookupError):
            yield guess._replace(parts=tuple(tuple(map(kept, part)) for part in guess.parts))


def _sparing_followers(clues: Clues, guesses: Iterable[Guess]) -> Iterator[Guess]:
    """Yields guesses again, with the old value stated for each other field that only falls back to the changed one."""
    for guess in guesses:
        changed = {setting.path for part in guess.parts for setting in part}
        stated = {
            piece.paths[0]: value_at(clues.values, fallback)
            for line in clues.lines
            if not any(keys_of(f.path) == line.place and clues.misfit(line, f.path) > -4 for f in clues.fields)
            for piece in line.value
            for fallback in changed.intersection(piece.paths[1:])
            if piece.is_printed and piece.text == text_of(value_at(clues.values, fallback)) != ""
            if not value_at(clues.values, piece.paths[0])
        }
        if stated:
            yield Guess(guess.score - 2, (*guess.parts, *((Setting(*pair),) for pair in stated.items())))


@dataclass(frozen=True)
class _Guesser:
    clues: Clues

    @cached_property
    def _switches(self) -> list[switches.Switch]:
        return switches.switches_in(self.clues)

    def at(self, field: FieldChange, depth: int = 0) -> list[Guess]:
        found = list(switches.guesses(self.clues, self._switches, field))
        for guess_at in _WAYS if field.path else ():
            found += guess_at(self.clues, field)
        found += _copied(self.clues, field) if field in self.clues.fields and field.path else ()
        for parts in images.ways_to_split(field):
            found += _together([self._best(images.guesses(self.clues, field, part)) for part in parts])
        for pieces in _ways_to_split(field) if depth < _MAX_DEPTH else ():
            each = [self.at(piece, depth + 1) for piece in pieces[:_MAX_FIELDS]]
            found += _together(each)
            found += (guess._replace(score=guess.score - 1) for guesses in each for guess in guesses[:20])
        if field.old is ABSENT and isinstance(field.new, dict) and depth < _MAX_DEPTH:
            leaves = list(differences(ABSENT, field.new, path=field.path))[:_MAX_FIELDS]
            found += _behind_one_switch([self.at(leaf, _MAX_DEPTH) for leaf in leaves])
        return self._best(found)

    def _best(self, guesses: Iterable[Guess]) -> list[Guess]:
        """Returns the guesses in order, each once, and without settings that change nothing."""
        distinct: dict[str, Guess] = {}
        for guess in sorted(guesses, key=_score, reverse=True):
            parts = (
                tuple(s for s in part if not same(value_at(self.clues.values, s.path), s.value)) for part in guess.parts
            )
            if (guess := guess._replace(parts=tuple(filter(None, parts)))).parts:
                distinct.setdefault(_key(guess), guess)
        return list(distinct.values())


def _copied(clues: Clues, field: FieldChange) -> Iterator[Guess]:
    """Yields guesses for a reconciler's object, to which a chart hands whole maps of values on."""
    if Identity.of(clues.declared).group.endswith(("argoproj.io", "fluxcd.io")):
        for copy in copies(clues.values, clues.declared, clues.wanted or {}, field):
            settings = settings_between(copy.path, value_at(clues.values, copy.path), copy.new)
            yield Guess(9 + 6 * copy.likelihood, (tuple(settings),))


def _together(each: Sequence[list[Guess]]) -> Iterator[Guess]:
    """Yields the best guess for every piece together, and then the runners-up, for one piece at a time."""
    if not all(each):
        return
    best = [guesses[0] for guesses in each]
    for at, guesses in enumerate(each):
        for other in guesses[: 3 if each[1:] else None]:
            chosen = [*best[:at], other, *best[at + 1 :]]
            parts = list({repr(part): part for guess in chosen for part in guess.parts}.values())
            paths = [setting.path for part in parts for setting in part]
            if not any(overlaps(a, b) for n, a in enumerate(paths) for b in paths[:n]):
                yield Guess(mean(map(_score, chosen)), tuple(parts))


def _behind_one_switch(each: Sequence[list[Guess]]) -> Iterator[Guess]:
    """Yields joint guesses for values behind one switch.

    Where a switch shows several values at once, none of them can be settled alone.
    """
    switched = [[guess for guess in guesses[:5] if guess.parts[1:] and guess.score > 5] for guesses in each]
    if len(found := list(filter(None, switched))) > 1:
        yield from (guess._replace(score=guess.score + 1) for guess in _together(found))


def _ways_to_split(field: FieldChange) -> Iterator[list[FieldChange]]:
    path, old, new = field.path, field.old, field.new
    if field.replaces and isinstance(key := path[-1], Key):
        former = Key.of(field.replaces, tuple(name for name, _ in key.pairs))
        yield list(differences(field.replaces, new, path=(*path[:-1], former)))
    elif isinstance(old or [], list) and isinstance(new or [], list):
        yield [inner for a, b in _pairs(old or [], new or []) for inner in _item_changes(field, a, b)]
    elif isinstance(old, str) and isinstance(new, str):
        if isinstance(was := _embedded(old), dict | list) and isinstance(now := _embedded(new), type(was)):
            yield list(differences(was, now, path=path))
        if "\n" in old.strip() + new.strip():
            yield [FieldChange(path, a, b) for a, b in _pairs(old.splitlines(), new.splitlines())]
        elif len(steps := list(_one_word_changed(old, new))) > 1:
            yield [FieldChange(path, old, step) for step in steps]


def _one_word_changed(old: str, new: str) -> Iterator[str]:
    """Yields the old text with each of its changes alone."""
    was, now = (re.findall(r"[\w.-]+|.", text[:5000]) for text in (old, new))
    for going, coming in differing_runs(was, now):
        yield "".join([*was[: going.start], *now[coming.start : coming.stop], *was[going.stop :]])


def _item_changes(field: FieldChange, old: Any, new: Any) -> Iterable[FieldChange]:
    path = (*field.path, ANY_ITEM)
    return [FieldChange(path, old, new)] if old is ABSENT or new is ABSENT else differences(old, new, path=path)


def _pairs(old: list[Any], new: list[Any]) -> list[tuple[Any, Any]]:
    """Returns the pairs of items that differ. ABSENT is the partner of an item that came or went."""
    pairs = paired(old, new)
    kept = [(item, new[pairs[at]] if at in pairs else ABSENT) for at, item in enumerate(old)]
    taken = set(pairs.values())
    return [(a, b) for a, b in kept if a != b] + [(ABSENT, item) for at, item in enumerate(new) if at not in taken]


def _embedded(text: str) -> Any:
    try:
        return next(iter(yamltext.load_all(text)), None) if ":" in text else None
    except yamltext.Unreadable:
        return None


def _renamed_keys(fields: Sequence[FieldChange]) -> Iterator[FieldChange]:
    """Yields each renamed key as a change of text, since a key can come from a value too."""
    for gone in (field for field in fields if field.new is ABSENT and field.path):
        for come in (field for field in fields if field.old is ABSENT and field.path[:-1] == gone.path[:-1]):
            if isinstance(gone.path[-1], str) and isinstance(come.path[-1], str):
                yield FieldChange(gone.path, gone.path[-1], come.path[-1])


def _key(guess: Guess) -> str:
    return repr(sorted(repr(setting) for part in guess.parts for setting in part))


def _score(guess: Guess) -> float:
    return guess.score


def _summed(guesses: list[Guess]) -> float:
    first, *rest = sorted(map(_score, guesses), reverse=True)
    return first + sum(score for score in rest if score > 5) / 4

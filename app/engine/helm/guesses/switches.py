"""A value that decides whether some lines are printed at all."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from app.engine.helm.guesses.clues import Clues, Guess, Part, keys_of, leads_to, share, words, words_in
from app.engine.helm.sketch.lines import Line
from app.engine.helm.sketch.terms import Flip, Guard, Piece, all_hold
from app.engine.helm.values import Setting
from app.engine.objects import ABSENT, FieldChange, Key, value_at

_NONE: frozenset[str] = frozenset()


@dataclass
class Switch:
    settings: Part
    shown: list[tuple[Line, frozenset[str]]] = field(default_factory=list)  # what it would add, as words on lines
    hidden: list[tuple[Line, frozenset[str]]] = field(default_factory=list)


def switches_in(clues: Clues) -> list[Switch]:
    guarded: dict[tuple[Guard, ...], list[tuple[Line, frozenset[str]]]] = {}
    for line in clues.lines:
        for piece in (*line.key, *line.value):
            guarded.setdefault(piece.guards, []).append((line, _words(clues, piece)))
    switches: dict[str, Switch] = {}
    for guards, texts in guarded.items():
        printed = all_hold(guards)
        for settings in filter(None, map(clues.resolved, _flips(guards))):
            switch = switches.setdefault(repr(settings), Switch(settings))
            switch.shown += texts if not printed else []
            switch.hidden += texts if printed is not False else []
    return list(switches.values())


def guesses(clues: Clues, switches: list[Switch], changed: FieldChange) -> Iterator[Guess]:
    """A deletion is the change of the empty path."""
    for switch in switches:
        is_plain = all(isinstance(setting.value, bool) for setting in switch.settings)
        takes_document = any(line.place == ("kind",) and not clues.misfit(line, ()) < -1 for line, _ in switch.hidden)
        score = _evidence(clues, switch, changed) - (8 if takes_document and changed.path else 0)
        if score > 0 or (is_plain and score == 0):
            score += clues.name_fit(switch.settings[0].path, changed) / 2 + is_plain - len(switch.settings) + 1
            yield Guess(score, tuple((setting,) for setting in switch.settings))
    for slot in clues.slots:
        if isinstance(slot.value, bool) and not slot.line and (fit := clues.name_fit(slot.path, changed)) > 0:
            yield Guess(fit, ((Setting(slot.path, not slot.value),),))


def _evidence(clues: Clues, switch: Switch, changed: FieldChange) -> float:
    """From 0 to 10: how much of the change the switch explains, and how little else it does."""
    gained, lost = _gained_and_lost(changed)
    keys = keys_of(changed.path)

    def near(texts: list[tuple[Line, frozenset[str]]]) -> frozenset[str]:
        at_field = ((line, text) for line, text in texts if leads_to(keys, line.place) or leads_to(line.place, keys))
        return _NONE.union(*(text for line, text in at_field if clues.misfit(line, changed.path) > -4))

    explained = len(gained & near(switch.shown)) + len(lost & near(switch.hidden))
    if not explained:
        return 0
    everything = words_in([[list(keys_of(f.path)), _names(f), f.old, f.new] for f in (changed, *clues.fields)])
    touched = _NONE.union(*(text for _, text in (*switch.shown, *switch.hidden)))
    return 6 * explained / (len(gained) + len(lost)) + 4 * share(touched, everything)


def _gained_and_lost(changed: FieldChange) -> tuple[frozenset[str], frozenset[str]]:
    if not changed.path:
        return _NONE, words(changed.old["kind"])
    key = changed.path[-1] if isinstance(changed.path[-1], str) else ""
    old, new = (_NONE if side is ABSENT else words_in(side) | words(key) for side in (changed.old, changed.new))
    return new - old, old - new


def _names(changed: FieldChange) -> list[object]:
    return [step.stated for step in changed.path if isinstance(step, Key)]


def _flips(guards: tuple[Guard, ...]) -> list[Flip]:
    """Any one guard hides the text, but all that fail must turn to show it."""
    if all_hold(guards) is not False:
        return [flip for guard in guards for flip in guard.flips]
    first, *others = (guard for guard in guards if guard.holds is False)
    rest = [setting for other in others if other.flips for setting in other.flips[0]]
    return [tuple({setting.path: setting for setting in (*flip, *rest)}.values()) for flip in first.flips]


def _words(clues: Clues, piece: Piece) -> frozenset[str]:
    values = [] if piece.text else [value_at(clues.values, path) for path in piece.paths[:1] if path]
    return words(piece.text or "") | words_in(values)

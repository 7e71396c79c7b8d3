"""A value that decides whether some lines are printed at all."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from app.engine.stages.helm.guesses.clues import Clues, Guess, Part, leads_to, share, words, words_in
from app.engine.stages.helm.sketch.lines import TemplateLine
from app.engine.stages.helm.sketch.terms import Flip, Guard, Piece, all_hold
from app.engine.stages.helm.values import Setting, is_scalar
from app.kube import ABSENT, FieldChange, Key, keys_of, nodes, value_at

_NONE: frozenset[str] = frozenset()
_BLOCK = "*"  # among the words of a line: a hole that may print many lines


@dataclass
class Switch:
    settings: Part
    shown: list[tuple[TemplateLine, frozenset[str]]] = field(default_factory=list)  # what it adds, as words on lines
    hidden: list[tuple[TemplateLine, frozenset[str]]] = field(default_factory=list)

    @property
    def is_plain(self) -> bool:
        return all(isinstance(setting.value, bool) for setting in self.settings)


def switches_in(clues: Clues) -> list[Switch]:
    guarded: dict[tuple[Guard, ...], list[tuple[TemplateLine, frozenset[str]]]] = {}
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
    """Yields guesses that flip a switch. A deletion is the change of the empty path."""
    for switch in switches:
        takes_document = any(line.place == ("kind",) and not clues.misfit(line, ()) < -1 for line, _ in switch.hidden)
        score = _evidence(clues, switch, changed) - (8 if takes_document and changed.path else 0)
        if score > 0 or (switch.is_plain and score == 0):
            score = 1.3 * score + 1 if switch.is_plain else score  # no edit is smaller
            score += clues.name_fit(switch.settings[0].path, changed) / 2 - len(switch.settings) + 1
            yield Guess(score, tuple((setting,) for setting in switch.settings))
    for slot in clues.slots:
        if isinstance(slot.value, bool) and not slot.line and (fit := clues.name_fit(slot.path, changed)) > 0:
            yield Guess(fit, ((Setting(slot.path, not slot.value),),))


def _evidence(clues: Clues, switch: Switch, changed: FieldChange) -> float:
    """Scores, from 0 to about 10, how much of the change the switch explains, and how little else it does."""
    gained, lost = _gained_and_lost(changed)
    keys = keys_of(changed.path)

    def near(texts: list[tuple[TemplateLine, frozenset[str]]]) -> frozenset[str]:
        at_field = ((line, text) for line, text in texts if leads_to(keys, line.place) or leads_to(line.place, keys))
        return _NONE.union(*(text for line, text in at_field if clues.misfit(line, changed.path) > -4))

    shown, hidden = near(switch.shown), near(switch.hidden)
    if switch.is_plain and _BLOCK in hidden and _removes_much(clues):
        return 11  # if it hides just that block, it saves removing each of its lines
    if not (explained := len(gained & shown) + len(lost & hidden)):
        return 2.5 if switch.is_plain and (shown or hidden) else 0
    everything = words_in([[list(keys_of(f.path)), _names(f), f.old, f.new] for f in (changed, *clues.fields)])
    touched = _NONE.union(*(text for _, text in (*switch.shown, *switch.hidden))) - {_BLOCK}
    return 6 * explained / (len(gained) + len(lost)) + 4 * share(touched, everything)


def _removes_much(clues: Clues) -> bool:
    gone = [field.old for field in clues.fields if field.new is ABSENT]
    return sum(is_scalar(value) for _, value in nodes(gone)) > 1


def _gained_and_lost(changed: FieldChange) -> tuple[frozenset[str], frozenset[str]]:
    if not changed.path:
        return _NONE, words(changed.old["kind"])
    key = changed.path[-1] if isinstance(changed.path[-1], str) else ""
    old, new = (_NONE if side is ABSENT else words_in(side) | words(key) for side in (changed.old, changed.new))
    return new - old, old - new


def _names(changed: FieldChange) -> list[object]:
    return [step.stated for step in changed.path if isinstance(step, Key)]


def _flips(guards: tuple[Guard, ...]) -> list[Flip]:
    """Returns the ways to hide a printed text, or to show a hidden one.

    Any one guard hides the text, but all that fail must turn to show it.
    """
    if all_hold(guards) is not False:
        return [flip for guard in guards for flip in guard.flips]
    first, *others = (guard for guard in guards if guard.holds is False)
    rest = [setting for other in others if other.flips for setting in other.flips[0]]
    return [tuple({setting.path: setting for setting in (*flip, *rest)}.values()) for flip in first.flips]


def _words(clues: Clues, piece: Piece) -> frozenset[str]:
    if piece.text or not piece.paths:
        return words(piece.text or "")
    values = [value_at(clues.values, path) for path in piece.paths[:4] if path]
    return words_in(values) | {_BLOCK for value in values if value and not is_scalar(value)}

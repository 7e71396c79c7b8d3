"""A value that is not set, in a chart that passes its values around more than the sketch can follow."""

from collections.abc import Iterator
from statistics import mean
from typing import Any

from app.engine.stages.helm.guesses.blocks import ANY_ITEM
from app.engine.stages.helm.guesses.clues import Clues, Guess
from app.engine.stages.helm.values import settings_between
from app.kube import ABSENT, FieldChange, applied, nodes, value_at


def beside_their_like(clues: Clues, field: FieldChange) -> Iterator[Guess]:
    """Yields guesses for a value that no template names.

    The templates read one of the field's keys from a variable, which may hold any map of the values.

    The likeliest map has other keys in common with that part of the object, the nearer to its top the better.
    """
    if field.new is ABSENT or ANY_ITEM in field.path:
        return
    for depth, key in enumerate(field.path):
        if isinstance(key, str) and key in clues.read_from_variables:
            nearness = _nearness(value_at(clues.declared, field.path[:depth]))
            new = applied({}, [FieldChange(field.path[depth:], ABSENT, field.new)])
            for path, holder in nodes(clues.values) if new else ():
                if isinstance(holder, dict) and holder and key not in holder:
                    shared = [nearness.get(name, 0) for name in holder]
                    settings = tuple(settings_between((*path, key), ABSENT, new[key]))
                    yield Guess(1 + max(shared) + mean(shared) + clues.name_fit(path, field), (settings,))


def _nearness(part: Any) -> dict[str, float]:
    """Scores each key in a part of an object: 1 at its top, a half one level down, and so on."""
    scores: dict[str, float] = {}
    for path, _ in nodes(part):
        if keys := [step for step in path if isinstance(step, str)]:
            scores[keys[-1]] = max(scores.get(keys[-1], 0), 1 / len(keys))
    return scores

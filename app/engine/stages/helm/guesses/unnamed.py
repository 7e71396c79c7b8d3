"""A value that is not set, in a chart that passes its values around more than the sketch can follow."""

from collections.abc import Iterator

from app.engine.stages.helm.guesses.blocks import ANY_ITEM
from app.engine.stages.helm.guesses.clues import Clues, Guess
from app.engine.stages.helm.values import settings_between
from app.kube import ABSENT, FieldChange, applied, nodes, value_at


def beside_their_like(clues: Clues, field: FieldChange) -> Iterator[Guess]:
    """Yields guesses for a value that no template names.

    The templates read one of the field's keys from a variable, which may hold any map of the values.

    The likeliest map has other keys in common with that part of the object, or lies above one that has.
    """
    for depth, key in enumerate(field.path):
        if isinstance(key, str) and key in clues.read_from_variables and field.new is not ABSENT:
            like = {name for inner, _ in nodes(value_at(clues.declared, field.path[:depth])) for name in inner[-1:]}
            new = (
                applied({}, [FieldChange(field.path[depth:], ABSENT, field.new)]) if ANY_ITEM not in field.path else {}
            )
            for path, holder in nodes(clues.values) if new else ():
                if isinstance(holder, dict) and holder and key not in holder:
                    own = value_at(clues.declared, field.path[:depth]) or {}
                    score = 1 + min(len(holder.keys() & own), 1) + len(holder.keys() & like) / len(holder)
                    settings = tuple(settings_between((*path, key), ABSENT, new[key]))
                    yield Guess(score + clues.name_fit(path, field), (settings,))

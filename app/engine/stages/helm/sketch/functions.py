"""The template functions through which a value can be followed. Any other one blurs its arguments into one hole."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from app.engine.stages.helm.sketch.terms import UNKNOWN, Maybe, Piece, Term, all_hold, either, paths_in, text_from
from app.engine.stages.helm.values import Setting, is_scalar, merged, text_of

_VERB = re.compile(r"%[-+# 0-9.]*[a-zA-Z]")
_UNCHANGED = (
    "toYaml", "toYamlPretty", "mustToYaml", "toJson", "mustToJson", "toPrettyJson", "toRawJson", "toString", "int",
    "int64", "float64", "atoi", "required", "deepCopy", "mustDeepCopy", "uniq", "compact", "sortAlpha", "quote",
    "squote",
)  # fmt: skip
_TRIMMED: dict[str, Callable[..., str]] = {
    "trim": lambda text: text.strip(),
    "trunc": lambda length, text: text[:length],
    "trimSuffix": lambda suffix, text: text.removesuffix(suffix),
    "trimPrefix": lambda prefix, text: text.removeprefix(prefix),
    "replace": lambda old, new, text: text.replace(old, new),
}
_COMPUTED: dict[str, Callable[..., Any]] = {
    "contains": lambda part, text: part in text,
    "hasPrefix": lambda prefix, text: text.startswith(prefix),
    "has": lambda item, items: item in items,
    "len": len,
    "gt": lambda a, b: a > b,
    "lt": lambda a, b: a < b,
    "lower": str.lower,
    "upper": str.upper,
    "join": lambda glue, items: glue.join(map(text_of, items)),
    "kindIs": lambda kind, data: (
        kind == {dict: "map", list: "slice", str: "string", bool: "bool", type(None): "invalid"}.get(type(data))
    ),
}


def call(name: str, arguments: Sequence[Term]) -> Term:
    try:
        if name in _FOLLOWED:
            return _FOLLOWED[name](*arguments)
        if name in _TRIMMED:
            return replace(arguments[-1], data=_computed(_TRIMMED[name], arguments))
    except (TypeError, ValueError, IndexError):  # arguments that are not known, or that helm would refuse
        pass
    data = _computed(_COMPUTED[name], arguments) if name in _COMPUTED else UNKNOWN
    return Term(data, paths_in([*arguments, *(piece for argument in arguments for piece in argument.printed())]))


def _computed(function: Callable[..., Any], arguments: Sequence[Term]) -> Any:
    data = [argument.data for argument in arguments]
    try:
        return UNKNOWN if UNKNOWN in data else function(*data)
    except (TypeError, AttributeError):
        return UNKNOWN


def _indent(width: Term, text: Term, start: str = "") -> Term:
    margin = " " * min(width.data, 200) if isinstance(width.data, int) else ""
    pieces = [
        piece._replace(text=piece.text.replace("\n", "\n" + margin)) if piece.text and not piece.paths else piece
        for piece in text.printed()
    ]
    return text_from([Piece(start + margin), *pieces])


def _printf(pattern: Term, *arguments: Term) -> Term:
    first, *rest = _VERB.split(pattern.data) if isinstance(pattern.data, str) else [None] * (len(arguments) + 1)
    pairs = zip(arguments, rest, strict=False)
    return text_from([Piece(first), *(piece for term, text in pairs for piece in (*term.printed(), Piece(text)))])


def _coalesce(*choices: Term) -> Term:
    """Models `coalesce`. Values and constants become one hole, since setting any of the values may decide it."""
    if any(choice.pieces or choice.entries or choice.items for choice in choices):
        return either(choices[0].as_guard(), choices[0], _coalesce(*choices[1:])) if choices[1:] else choices[0]
    data = next((choice.data for choice in choices if choice.data), choices[-1].data)
    return Term(data, paths_in(choices), flips=[flip for choice in choices for flip in choice.flips])


def _and(*operands: Term) -> Term:
    guards = [operand.as_guard() for operand in operands]
    holds = all_hold(guards)
    if failing := [guard for guard in guards if guard.holds is False]:
        flips = [first + sum((g.flips[0] for g in failing[1:] if g.flips), ()) for first in failing[0].flips]
    else:
        flips = [flip for guard in guards for flip in guard.flips]
    return Term(UNKNOWN if holds is None else holds, flips=flips)


def _or(*operands: Term) -> Term:
    """Models `or`, which is both a condition and a way to give a fallback."""
    condition, chosen = _not(_and(*map(_not, operands))), _coalesce(*operands)
    return replace(chosen, data=condition.data if chosen.data is UNKNOWN else chosen.data, flips=condition.flips)


def _not(operand: Term) -> Term:
    guard = operand.as_guard().negated()
    return Term(UNKNOWN if guard.holds is None else guard.holds, flips=guard.flips)


def _eq(a: Term, *others: Term) -> Term:
    pairs = [pair for b in others for pair in ((a, b), (b, a))]
    flips = [(Setting(path, y.data),) for x, y in pairs for path in x.paths if is_scalar(y.data) and x.data != y.data]
    turned = [flip for term in (a, *others) for flip in term.as_guard().flips]
    return Term(_computed(lambda one, *rest: one in rest, (a, *others)), flips=[*flips, *turned])


def _index(holder: Term, *steps: Term) -> Term:
    """Models `index`. Under a key that cannot be worked out, it may be any entry."""
    for step in steps:
        if isinstance(step.data, str | int):
            holder = holder.child(step.data)
        else:
            keys = list(holder.data)[:12] if isinstance(holder.data, dict) else []
            holder = Term(paths=tuple((*path, Maybe(key)) for path in holder.paths[:2] for key in keys))
    return holder


def _has_key(holder: Term, key: Term) -> Term:
    entry = _index(holder, key)
    holds = UNKNOWN if entry.data is UNKNOWN else entry.data is not None
    return Term(holds, flips=entry.as_guard().flips)


def _merge(*sources: Term) -> Term:
    """Models `merge`, in which the first source wins."""
    known = [source.data or {} for source in reversed(sources)]
    data = UNKNOWN if UNKNOWN in known else reduce(merged, known)
    entries = {key: entry for source in reversed(sources) for key, entry in source.entries.items()}
    for key, entry in entries.items():
        if rivals := [source.child(key) for source in sources if source.paths and key not in source.entries]:
            entries[key] = _merge(*rivals, entry) if entry.entries else _coalesce(*rivals, entry)
    return Term(data, paths_in(sources), entries=entries)


def _concat(*lists: Term) -> Term:
    return Term(paths=paths_in(lists), items=[item for one in lists for item in one.items])


def _dict(*flat: Term) -> Term:
    return Term({}, entries={text_of(key.data): entry for key, entry in zip(flat[::2], flat[1::2], strict=False)})


_FOLLOWED: dict[str, Callable[..., Term]] = {
    **dict.fromkeys(_UNCHANGED, lambda *arguments: arguments[-1]),
    **dict.fromkeys(("omit", "pick", "without"), lambda holder, *_: holder),
    **dict.fromkeys(("fromYaml", "fromJson", "fromYamlArray"), lambda text: Term(UNKNOWN, text.paths, text.pieces)),
    **dict.fromkeys(("merge", "mustMerge"), _merge),
    **dict.fromkeys(("mergeOverwrite", "mustMergeOverwrite"), lambda *sources: _merge(*reversed(sources))),
    **dict.fromkeys(("index", "get"), _index),
    **dict.fromkeys(("list", "tuple"), lambda *items: Term(UNKNOWN if items else [], items=items)),
    **dict.fromkeys(("append", "mustAppend", "prepend"), lambda holder, item: _concat(holder, Term(items=[item]))),
    "splitList": lambda glue, text: Term(
        items=[Term(part) for part in str.split(text.data, glue.data)], paths=text.paths
    ),
    "lookup": lambda *_: Term({}),  # a render has no cluster to ask
    "concat": _concat,
    "dict": _dict,
    "first": lambda holder: holder.child(0),
    "dig": lambda *arguments: _coalesce(_index(arguments[-1], *arguments[:-2]), arguments[-2]),
    "hasKey": _has_key,
    "indent": _indent,
    "nindent": partial(_indent, start="\n"),
    "printf": _printf,
    "print": lambda *parts: text_from([piece for part in parts for piece in part.printed()]),
    "default": lambda fallback, given: _coalesce(given, fallback),
    "coalesce": _coalesce,
    "ternary": lambda this, otherwise, condition: either(condition.as_guard(), this, otherwise),
    "and": _and,
    "or": _or,
    "not": _not,
    "empty": _not,
    "eq": _eq,
    "ne": lambda a, b: _not(_eq(a, b)),
}

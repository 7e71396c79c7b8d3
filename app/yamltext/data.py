"""Loaded data: comparing it, and the few small steps that turn one value into another."""

from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

from app.yamltext.errors import EditRefused
from app.yamltext.load import MAX_DEPTH

Path = tuple[str | int, ...]
MISSING: Any = object()


class EditStep(NamedTuple):
    verb: Literal["replace", "insert", "remove"]
    path: Path
    value: Any = None


def same(a: Any, b: Any) -> bool:
    """Compare two values, such that `true` is not 1, and NaN equals NaN."""
    if isinstance(a, dict):
        return isinstance(b, dict) and a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, list):
        return isinstance(b, list) and len(a) == len(b) and all(map(same, a, b))
    return isinstance(a, bool) == isinstance(b, bool) and (a == b or (a != a and b != b))


def check_writable(value: Any, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise EditRefused("unsupported", f"the value is nested more than {MAX_DEPTH} levels deep")
    if not isinstance(value, dict | list | str | int | float | None):
        raise EditRefused("unsupported", f"a {type(value).__name__} cannot be written")
    if isinstance(value, dict) and not all(isinstance(key, str) for key in value):
        raise EditRefused("unsupported", "keys must be strings")
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            check_writable(child, depth + 1)


def value_at(data: Any, path: Path) -> Any:
    for step in path:
        in_list = isinstance(data, list) and isinstance(step, int) and 0 <= step < len(data)
        if not in_list and not (isinstance(data, dict) and step in data):
            return MISSING
        data = data[step]
    return data


def with_value(data: Any, path: Path, value: Any) -> Any:
    """Return a copy with the value set, and missing parents added. MISSING as the value removes it."""
    if not path:
        return value
    step, old = path[0], value_at(data, path[:1])
    child = with_value(None if old is MISSING else old, path[1:], value)
    if isinstance(step, str) and isinstance(data, dict | None):
        return {key: item for key, item in {**(data or {}), step: child}.items() if item is not MISSING}
    if isinstance(step, int) and isinstance(data, list | None) and 0 <= step <= len(items := data or []):
        return [item for item in (*items[:step], child, *items[step + 1 :]) if item is not MISSING]
    raise EditRefused("unsupported", f"there is no place for {step!r}")


def steps_between(old: Any, new: Any, path: Path = ()) -> Iterator[EditStep]:
    """Yield the steps that turn `old` into `new`.

    Replacements name paths as they are in `old`; the other steps, as the steps before leave them.
    """
    if same(old, new):
        return
    if old and new and isinstance(old, dict) and isinstance(new, dict):
        yield from _map_steps(old, new, path)
    elif old and new and isinstance(old, list) and isinstance(new, list):
        yield from _list_steps(old, new, path)
    else:
        yield EditStep("replace", path, new)


def common_ends(old: Sequence[Any], new: Sequence[Any]) -> tuple[int, int]:
    """Count the items that the two start with alike, and those of the rest that they end with alike."""
    shorter = min(len(old), len(new))
    head = next((i for i in range(shorter) if old[i] != new[i]), shorter)
    return head, next((i for i in range(shorter - head) if old[-1 - i] != new[-1 - i]), shorter - head)


def differing_runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[range, range]]:
    """Return each run of `old` that gives way to a run of `new`. Either can be empty."""
    head, tail = common_ends(old, new)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    return [
        (range(head + i, head + j), range(head + k, head + m))
        for verb, i, j, k, m in SequenceMatcher(None, old, new).get_opcodes()
        if verb != "equal"
    ]


def _map_steps(old: dict[str, Any], new: dict[str, Any], path: Path) -> Iterator[EditStep]:
    # Adding before removing keeps the collection from being empty in between, which would lose its style.
    for key, value in new.items():
        yield from (
            steps_between(old[key], value, (*path, key)) if key in old else [EditStep("insert", (*path, key), value)]
        )
    yield from (EditStep("remove", (*path, key)) for key in old if key not in new)


def _list_steps(old: list[Any], new: list[Any], path: Path) -> Iterator[EditStep]:
    """Yield the steps that turn one list into another.

    It works from the end, so that no step shifts the index of a later one.
    """
    for going, coming in reversed(_runs_of_items(old, new)):
        paired = min(len(going), len(coming))
        yield from (EditStep("insert", (*path, going.stop), new[k]) for k in reversed(coming[paired:]))
        yield from (EditStep("remove", (*path, i)) for i in reversed(going[paired:]))
        for i, k in zip(going, coming, strict=False):
            yield from steps_between(old[i], new[k], (*path, i))


def _runs_of_items(old: list[Any], new: list[Any]) -> list[tuple[range, range]]:
    """Return the runs of items that differ between two lists.

    Equal items stay. Among the others, an item is paired with one that starts alike, so it keeps its comments.
    """
    runs = []
    for going, coming in differing_runs([*map(_hashable, old)], [*map(_hashable, new)]):
        labels = {next(iter(item)) for i in going if isinstance(item := old[i], dict) and item}
        was, now = ([_label(items[i], labels) for i in run] for items, run in ((old, going), (new, coming)))
        opcodes = SequenceMatcher(None, was, now).get_opcodes()
        runs += [(_part(going, i, j), _part(coming, k, m)) for _, i, j, k, m in opcodes]
    return runs


def _part(run: range, start: int, stop: int) -> range:
    return range(run.start + start, run.start + stop)


def _label(item: Any, keys: set[str]) -> Hashable:
    return _hashable({key: item.get(key) for key in keys} if isinstance(item, dict) else item)


def _hashable(value: Any) -> Hashable:
    if isinstance(value, dict):
        return frozenset((key, _hashable(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(map(_hashable, value))
    return (bool, value) if isinstance(value, bool) else value

"""Compares the paths of fields, as `show_path` writes them. The empty path is the whole object."""

from collections.abc import Iterable


def covers(outer: str, inner: str) -> bool:
    return outer in ("", inner) or inner.startswith((f"{outer}.", f"{outer}["))


def overlap(a: str, b: str) -> bool:
    return covers(a, b) or covers(b, a)


def overlaps_any(path: str, others: Iterable[str]) -> bool:
    return any(overlap(path, other) for other in others)

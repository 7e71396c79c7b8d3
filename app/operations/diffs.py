"""A change as a unified diff, and any unified diff taken apart for showing with line numbers."""

import difflib
import re
from dataclasses import dataclass, field
from typing import Literal

from app import yamltext
from app.kube import Obj, is_secret, masked_pair, without_bookkeeping
from app.operations.models import PlannedChange

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


@dataclass
class Line:
    kind: Literal["added", "removed", "kept", "gap"]
    text: str = ""
    old: int | None = None
    new: int | None = None
    position: int = 0  # among the lines of the whole diff


@dataclass
class FileDiff:
    path: str
    is_new: bool
    is_removed: bool
    lines: list[Line] = field(default_factory=list)


def of_change(change: PlannedChange) -> str:
    """Return the unified diff of the object as YAML, with Secret values masked."""
    if change.after is None and change.verb != "delete":
        return ""  # it could not be worked out
    if change.problem and is_secret(change.after or {}):
        return ""  # a value may stand under a misspelt field, where no mask would find it
    shown = (obj and without_bookkeeping(obj) for obj in (change.before, change.after))
    before, after = map(_lines, masked_pair(*shown))
    return "".join(difflib.unified_diff(before, after, "a/object", "b/object", n=4))


def _lines(obj: Obj | None) -> list[str]:
    return [f"{line}\n" for line in yamltext.dump(obj).split("\n")[:-1]] if obj else []


def files_of(diff: str) -> list[FileDiff]:
    """Parse a unified diff. It goes by each hunk's stated length, since a removed `-- x` looks just like a header."""
    files: list[FileDiff] = []
    lines = enumerate(diff.split("\n"))
    for _, line in lines:
        if line.startswith("--- "):
            old, new = line[4:], next(lines)[1][4:]
            named = old if new == "/dev/null" else new
            files.append(FileDiff(named.rstrip("\t").strip('"')[2:], old == "/dev/null", new == "/dev/null"))
        elif hunk := _HUNK.match(line):
            old_at, old_count, new_at, new_count = (int(number or 1) for number in hunk.groups())
            shown = files[-1].lines
            shown += [Line("gap")] if shown else []
            old_end, new_end = old_at + old_count, new_at + new_count
            while old_at < old_end or new_at < new_end:
                position, text = next(lines)
                mark, text = text[:1], text[1:].removesuffix("\r").removeprefix("\ufeff")
                if mark != "\\":
                    shown.append(_line(mark, text, old_at, new_at, position))
                    old_at, new_at = old_at + (mark != "+"), new_at + (mark != "-")
    return files


def _line(mark: str, text: str, old: int, new: int, position: int) -> Line:
    if mark == "+":
        return Line("added", text, None, new, position)
    return Line("removed", text, old, None, position) if mark == "-" else Line("kept", text, old, new, position)

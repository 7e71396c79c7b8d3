"""Prints text from the portal safely, and reads answers."""

import os
import re
import sys
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import click

# A name or a value could otherwise move the cursor or reorder a line, and so hide part of a card.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Return the text with its control characters written as escapes."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def say(text: str = "", *, err: bool = False, **style: Any) -> None:
    """Print a line, in colour on a terminal. With `--json`, standard output is kept for the JSON."""
    context = click.get_current_context()
    err = err or bool(context.meta.get("in_json"))
    click.secho(printable(text), err=err, color=False if os.environ.get("NO_COLOR") else None, **style)


def local_time(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"


def table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print rows in aligned columns, as `kubectl get` does."""
    cells = [list(headings), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say("   ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def ask(question: str) -> str | None:
    """Ask a question on standard error. Return the answer, or None if there is nobody to answer."""
    click.echo(f"{printable(question)} ", err=True, nl=False)
    line = sys.stdin.readline()
    if not line and click.get_current_context().meta.get("stdin_was_a_file") and sys.stderr.isatty():
        with Path("/dev/tty").open(encoding="utf-8") as keyboard:
            line = keyboard.readline()
    if not line or not sys.stdin.isatty():
        click.echo(err=True)
    return line.strip() if line else None

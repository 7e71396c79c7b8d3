"""Writes a pull request's title and body. Like a commit's message they are in English, and hold no Secret's values."""

import re

from app.operations import results
from app.operations.models import Operation, PlannedChange
from app.operations.wording import WORDING
from app.platform.settings import settings

LONGEST_TITLE, LONGEST_BODY = 200, 50_000  # Gitea and GitLab take titles of 255 characters, GitHub bodies of 65,536
_LISTED_CHANGES, _DIFF_LINES, _LINE_LENGTH = 10, 20, 160

# What a provider acts on. Code marks are not enough: titles have no Markdown, GitLab looks for closing words in the
# raw text, and a squash copies the body into a commit's message.
_ACTIVE = re.compile(
    r"(?<![a-z0-9])@(?=\w)"  # a mention, but not an address or an image's digest
    r"|(?:[#!]|\bGH-|/(?:issues|pulls?|work_items|merge_requests)/)(?=\d)"  # a reference to an issue
    r"|\b(?:clos|fix|resolv|implement)\w*(?=:?\s+(?:issues?\s+)?\w+-\d)",  # "fixes OPS-12" closes it in Jira
    re.IGNORECASE,
)
_ZERO_WIDTH_SPACE = "\u200b"


def title(operations: list[Operation]) -> str:
    """Return the latest operation's title, and how many more there are."""
    latest = inert(_one_line(operations[-1].title.say(WORDING)))[:LONGEST_TITLE]
    return f"{latest} (and {len(operations) - 1} more)" if len(operations) > 1 else latest


def body(operations: list[Operation], base: str) -> str:
    """Return the Markdown that describes these operations, the latest first."""
    text = (
        f"This change was approved in Yeke and **has already been made in the cluster**, but is not on {_code(base)}. "
        "Until this pull request is merged, the next reconcile can undo it.\n"
    )
    for count, operation in enumerate(reversed(operations)):
        section = _section(operation)
        if len(text) + len(section) > LONGEST_BODY:
            return f"{text}\nYeke lists {len(operations) - count} more operations on this branch.\n"
        text += section
    return text


def inert(text: str) -> str:
    """Return text that reads the same, but mentions nobody and closes no issue."""
    return _ACTIVE.sub(lambda found: found[0] + _ZERO_WIDTH_SPACE, text)


def _section(operation: Operation) -> str:
    approver = operation.approver or operation.creator
    lines = [
        f"### {_code(operation.title.say(WORDING))}",
        f"- Cluster: {_code(operation.cluster.name)}",
        f"- Approved by: {_code(f'{approver.name} ({approver.username})')}",
        f"- Reason: {_code(operation.reason) if operation.reason else 'none was given'}",
        f"- Card: [operation {operation.id}]({settings().public_url}/operations/{operation.id})",
    ]
    if operation.time_limit:
        lines.append("- Temporary: Yeke plans its revert when the time on the card is up")
    for change in operation.changes[:_LISTED_CHANGES]:
        lines += ["", *_change(change)]
    if more := len(operation.changes[_LISTED_CHANGES:]):
        lines += ["", f"The card shows {more} more changes."]
    return "\n" + "\n".join(lines) + "\n"


def _change(change: PlannedChange) -> list[str]:
    """Return what a change did in the cluster. Its values show only where the commit has them too."""
    said = f"{change.verb.capitalize()}d {_code(str(change.identity))}"
    if not (change.row and results.is_written(change.row)):
        return [f"{said}, which is not part of this pull request."]
    if change.verb != "update":
        return [f"{said}."]
    hunks = change.diff.partition("@@")[2].split("\n")
    changed = [inert(_printable(line)[:_LINE_LENGTH]) for line in hunks if line.startswith(("+", "-"))]
    shown = "\n".join([*changed[:_DIFF_LINES], *(["..."] if changed[_DIFF_LINES:] else [])])
    fence = _ticks_around(shown, least=3)
    return [f"{said}: {_code(', '.join(change.paths)[:_LINE_LENGTH])}", f"{fence}diff", shown, fence]


def _code(text: str) -> str:
    """Return a code span, in which nothing is Markdown."""
    line = inert(_one_line(text))
    ticks = _ticks_around(line, least=1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


def _ticks_around(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _one_line(text: str) -> str:
    return " ".join(_printable(text).split())


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)

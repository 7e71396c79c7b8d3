"""Prints an operation: its card before the approval, and its outcome after."""

import shlex

from app.client.api import Json, PortalApi
from app.client.terminal import local_time, say

_STATUSES = {
    "planning": ("Planning", None),
    "planned": ("Awaiting approval", "cyan"),
    "invalid": ("Cannot be approved", "red"),
    "applying": ("Applying", None),
    "reflecting": ("Applied", "green"),
    "done": ("Applied", "green"),
    "stale": ("Stale", "yellow"),
    "apply_failed": ("Apply failed", "red"),
    "discarded": ("Discarded", None),
}
# By reason, or else by state: the result, the forecast, and the result's colour.
_REPO_STATES = {
    "proposed": ("Proposed, not merged", "Will be proposed", "yellow"),
    "already_in_repo": ("Reflected", "Nothing to write", "green"),
    "off_by_operator": ("Reflection off", "Reflection off", "yellow"),
    "off_by_repo_default": ("Reflection off", "Reflection off", "yellow"),
    "reflected": ("Reflected", "Will be committed", "green"),
    "no_counterpart": ("No counterpart", "No counterpart found", "yellow"),
    "write_failed": ("Not written", "Will not be written", "red"),
    "not_applicable": ("Not applicable", "Not applicable", "yellow"),
}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def is_reflected(operation: Json) -> bool:
    """Return whether the tracked branch has the change. A forecast does not count."""
    reflection = operation["reflection"]
    return bool(reflection) and not reflection["forecast"] and reflection["state"] == "reflected"


def applies(operation: Json) -> bool:
    """Return whether approving it writes to the cluster."""
    return operation["purpose"] not in ("retry", "adoption")


def waits_for_a_merge(operation: Json) -> bool:
    reflection = operation["reflection"]
    return bool(reflection) and reflection["reason"] == "proposed" and not reflection["proposal_in_conflict"]


def address(api: PortalApi, operation: Json) -> str:
    return f"{api.url}/operations/{operation['id']}"


def identity(obj: Json) -> str:
    return f"{obj['kind']} {obj['namespace']}/{obj['name']}" if obj["namespace"] else f"{obj['kind']} {obj['name']}"


def short_name(obj: Json) -> str:
    return f"{obj['kind']}/{obj['name']}".lower()


def status_words(operation: Json) -> tuple[str, str | None]:
    """Return the state of the cluster half, and its colour."""
    if not applies(operation) and operation["status"] in ("reflecting", "done"):
        return "Nothing to apply", None
    return _STATUSES.get(operation["status"], (operation["status"], None))


def repo_words(operation: Json, row: Json | None = None) -> tuple[str, str | None]:
    """Return the state of the repo half or of one of its rows, and its colour. A forecast is never green."""
    reflection, status = operation["reflection"], operation["status"]
    if reflection is None or reflection["forecast"]:
        if status in ("planning", "reflecting"):
            return "Reading the repo" if status == "planning" else "Committing", None
        if reflection is None or status not in ("planned", "applying"):
            return "Nothing written", None
    said = row or reflection
    result, forecast, colour = _REPO_STATES.get(said["reason"]) or _REPO_STATES[said["state"]]
    return (forecast, "cyan" if colour == "green" else colour) if reflection["forecast"] else (result, colour)


def print_card(api: PortalApi, operation: Json, cluster: str) -> None:
    """Print all that the portal's card shows, in the same order."""
    say(f"Operation {operation['id']}: {operation['title']}", bold=True)
    approved = f", approved by {operation['approved_by']}" if operation["approved_by"] else ""
    say(f"Planned by {', '.join(operation['planners'])}{approved}. {address(api, operation)}", dim=True)
    for label, key in (("Reason", "reason"), ("Emergency override", "override_reason")):
        if operation[key]:
            say(f"{label}: {operation[key]}")
    say()
    _cluster_half(operation, cluster, with_diffs=True)
    say()
    _repo_half(operation, with_diffs=True)
    _notes(_notes_of(operation))
    _boxes(operation)


def print_outcome(operation: Json, cluster: str, shown: Json) -> None:
    """Print how an operation ended, with the notes that its card, as `shown`, did not have."""
    _cluster_half(operation, cluster, with_diffs=False)
    _repo_half(operation, with_diffs=False)
    _notes([note for note in _notes_of(operation) if note not in _notes_of(shown)])
    print_time_limit(operation)


def _cluster_half(operation: Json, cluster: str, with_diffs: bool) -> None:
    words, colour = status_words(operation)
    say(f"In the cluster {cluster}: {words}", bold=True, fg=colour)
    failed = operation["status"] == "apply_failed"
    if operation["error"] and operation["error"] not in (change["error"] for change in operation["changes"]):
        say(f"  {operation['error']}", fg=colour)
    if with_diffs and not applies(operation):
        say("  This card writes only to the repo. The difference below was made in the cluster earlier.")
    for change in operation["changes"]:
        if with_diffs or failed or change["error"]:
            result = f": {(change['result'] or 'not_applied').replace('_', ' ')}" if failed else ""
            say(f"  {change['verb'].title()} {identity(change)}{result}")
        if change["error"]:
            say(f"  {change['error']}", fg="red")
        if with_diffs:
            _diff(change["diff"], with_header=False)


def _repo_half(operation: Json, with_diffs: bool) -> None:
    reflection, (words, colour) = operation["reflection"], repo_words(operation)
    branch = f", on {reflection['branch']}" if reflection and reflection["branch"] else ""
    say(f"In the repo{branch}: {words}", bold=True, fg=colour)
    if reflection is None or words == "Nothing written":
        return
    if reflection["reason"]:
        say(f"  {reflection['message']}")
    for follow_up in operation["follow_ups"]:
        if not (reflection["reason"] and follow_up["message"] in reflection["message"]):
            say(f"  {follow_up['message']}")
    if reflection["state"] == "write_failed" and reflection["forecast"] and applies(operation):
        say("  The change can still be applied, but the next reconcile can undo it.", fg="yellow")
    if reflection["commit"]:
        say(f"  Commit {reflection['commit'][:10]} is on {reflection['branch']}.")
    _proposal(reflection)
    if reflection["reason"] == "several_repos" and operation["status"] == "planned":
        say(f"  To make a plan for each repo: kubectl yeke split {operation['id']}")
    for row in reflection["objects"]:
        if len(reflection["objects"]) > 1:
            own = f". {row['message']}" if row["reason"] and row["message"] != reflection["message"] else ""
            say(f"  {identity(row)}: {repo_words(operation, row)[0]}{own}")
        for words in row["inputs"] if with_diffs else ():
            say(f"  {words}", dim=True)
    if with_diffs:
        _diff(reflection["diff"], with_header=True)
        _offers(operation)


def _offers(operation: Json) -> None:
    if operation["also"]:
        say(f"  To edit the shared input, add these changes: kubectl yeke also {operation['id']}")
    for each in operation["also"]:
        say(f"    {each['verb'].title()} {identity(each)} {', '.join(each['fields'])}")
    for change in operation["changes"]:
        if change["places"]:
            say(f"  {identity(change)} can go into any of these:")
        for home in change["places"]:
            say(f"    kubectl yeke place {operation['id']} {short_name(change)} {shlex.quote(home['name'])}")


def _proposal(reflection: Json) -> None:
    if request := reflection["pull_request"]:
        state = f" ({request['state'].replace('_', ' ')})" if request["state"] else ""
        say(f"  Pull request {request['number']}{state}: {request['url']}")
    elif reflection["pull_request_url"]:
        say(f"  To open a pull request: {reflection['pull_request_url']}")
    for problem in reflection["proposal_problems"]:
        say(f"  {problem}", fg="yellow")


def print_time_limit(operation: Json) -> None:
    """Print how long a temporary change lasts. A permanent one prints nothing."""
    if not (limit := operation["temporary"]):
        return
    if limit["revert"]:
        say(f"Temporary, and its time is up. Operation {limit['revert']} is its revert.", fg="yellow")
    elif limit["until"]:
        say(f"Temporary: Yeke plans the revert at {local_time(limit['until'])}.", fg="cyan")
    elif operation["status"] in ("planning", "planned"):
        say(f"Temporary: Yeke plans the revert {_length(limit['seconds'])} after the apply.", fg="cyan")


def _length(seconds: int) -> str:
    parts = {"d": seconds // 86400, "h": seconds // 3600 % 24, "m": seconds // 60 % 60, "s": seconds % 60}
    return "".join(f"{count}{unit}" for unit, count in parts.items() if count)


def _diff(diff: str, with_header: bool) -> None:
    lines = diff.replace("\r\n", "\n").removesuffix("\n").split("\n") if diff else []
    start = next((index for index, line in enumerate(lines) if line.startswith("@@")), 0)
    for line in lines if with_header else lines[start:]:
        say(f"    {line}", fg=_DIFF_COLOURS.get(line[:1]))


def _notes_of(operation: Json) -> list[str]:
    return [note["message"] for note in operation["reflection"]["notes"]] if operation["reflection"] else []


def _notes(notes: list[str]) -> None:
    if notes:
        say("\nWarnings", bold=True, fg="yellow")
    for note in notes:
        say(f"  ! {note}", fg="yellow")


def boxes(operation: Json) -> dict[str, str]:
    """Return the labels of the boxes that the card has, by their field in the API."""
    found = {}
    if operation["reflect"] is not None and applies(operation):
        origin = "the repo's default" if operation["reflect_origin"] == "repo_default" else "set by the operator"
        found["reflect"] = f"Reflect to the repo ({origin})"
    notes = operation["reflection"]["notes"] if operation["reflection"] else ()
    if operation["remove_overlay"] or any(note["code"] == "last_object" for note in notes):
        found["remove_overlay"] = "Remove the whole overlay"
    return found


def _boxes(operation: Json) -> None:
    say()
    for name, label in boxes(operation).items():
        say(f"[{'x' if operation[name] else ' '}] {label}")
    print_time_limit(operation)
    if operation["status"] == "planned":
        say(f"Plan digest {operation['digest'][:12]}", dim=True)

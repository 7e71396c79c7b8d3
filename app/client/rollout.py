"""Prints the rollout of an operation's workloads, as the cluster reports it."""

import time

from app.client import card
from app.client.api import Json, PortalApi
from app.client.errors import Stopped
from app.client.terminal import say

_COLOURS = {"ready": "green", "stuck": "red", "paused": "yellow"}


def follow(api: PortalApi, operation: Json, seconds: float = 0) -> None:
    """Print each rollout, and then its news for up to `seconds`. The operation has ended, so nothing here fails it."""
    if not card.applies(operation) or operation["status"] not in ("done", "apply_failed"):
        return
    deadline, told = time.monotonic() + seconds, set[object]()
    try:
        while True:
            rollouts = api.get(f"/operations/{operation['id']}/rollout")["items"]
            for rollout in rollouts:
                _print_news(rollout, told)
            states = {rollout["state"] for rollout in rollouts}
            if "stuck" in states:
                say(f"To undo the change: kubectl yeke revert {operation['id']}", err=True)
            if "stuck" in states or "rolling" not in states or time.monotonic() >= deadline:
                return
            if "waiting" not in told:
                told.add("waiting")
                say("Following the rollout. Ctrl-C stops only the watching.", err=True, dim=True)
            time.sleep(1)
    except KeyboardInterrupt:
        say(f"\nThe rollout goes on. To see it: kubectl yeke show {operation['id']}", err=True)
    except Stopped as error:
        say(f"The rollout could not be read. {error.message}", err=True, fg="yellow")


def _print_news(rollout: Json, told: set[object]) -> None:
    line = f"Rollout of {card.identity(rollout)}: {rollout['state']}"
    if rollout["desired"] is not None:
        line += f" ({rollout['desired']} wanted, {rollout['updated']} updated, {rollout['ready']} ready)"
    events = [f"  ! {event['object']}: {event['reason']}: {event['message']}" for event in rollout["events"]]
    lines = [(line + (f". {rollout['message']}" if rollout["message"] else ""), _COLOURS.get(rollout["state"]))]
    for text, colour in [*lines, *((event, "yellow") for event in events)]:
        if text not in told:
            told.add(text)
            say(text, fg=colour)

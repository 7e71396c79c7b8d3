"""The commands that work on planned or finished operations."""

import json
from collections.abc import Sequence
from urllib.parse import urlencode

import click

from app.client import card, options, rollout
from app.client.api import Json
from app.client.approving import Walkthrough, Wishes
from app.client.errors import BadInput
from app.client.terminal import local_time, say, table
from app.client.workplace import Workplace


@click.command("list")
@click.option("--awaiting", "shelf", flag_value="awaiting", default=None, help="Only those that await approval.")
@click.option("--not-in-repo", "shelf", flag_value="not_in_repo", help="Only those applied, but not in the repo.")
@click.option("--proposed", "shelf", flag_value="proposed", help="Only those that wait for a merge.")
@click.option("--temporary", "shelf", flag_value="temporary", help="Only temporary changes that are in force.")
@click.option("--limit", type=click.IntRange(1, 200), default=20, show_default=True)
@options.reading
def list_operations(place: Workplace, in_json: bool, shelf: str | None, limit: int) -> None:
    """List the latest operations, of all your clusters unless one is named."""
    cluster = place.cluster["id"] if place.cluster_name or place.context_name else None
    found = place.api.get("/operations", show=shelf, cluster=cluster, limit=limit)
    if in_json:
        click.echo(json.dumps(found, indent=2))
    elif not found["items"]:
        say("No operations found.", err=True)
    else:
        table(
            ["ID", "CLUSTER", "STATUS", "REPO", "BY", "PLANNED", "CHANGE"], [_row(place, op) for op in found["items"]]
        )


def _row(place: Workplace, operation: Json) -> list[object]:
    states = card.status_words(operation)[0], card.repo_words(operation)[0]
    planned = local_time(operation["planned_at"])
    cluster = place.name_of_cluster(operation["cluster"])
    return [operation["id"], cluster, *states, operation["planned_by"], planned, operation["title"]]


@click.command()
@options.operation
@click.option("--wait", is_flag=True, help="Wait while it is busy, and exit with 0 only if it is reflected.")
@options.reading
def show(place: Workplace, in_json: bool, number: int, wait: bool) -> None:
    """Print an operation's card."""
    operation = place.api.get(f"/operations/{number}")
    if wait:
        Walkthrough(place, Wishes(in_json=in_json)).watch(lambda: operation)
    if in_json:
        click.echo(json.dumps(operation, indent=2))
    else:
        card.print_card(place.api, operation, place.name_of_cluster(operation["cluster"]))
        rollout.follow(place.api, operation)


@click.command()
@options.operation
@click.option("--digest", default="", help="Approve only if the plan's digest starts with this.")
@options.approving
def approve(place: Workplace, wishes: Wishes, number: int) -> None:
    """Print a waiting card, and approve it."""
    Walkthrough(place, wishes, is_new=False).run(lambda: place.api.get(f"/operations/{number}"))


@click.command()
@options.operation
@options.approving
def replan(place: Workplace, wishes: Wishes, number: int) -> None:
    """Plan a stale or refused operation again."""
    Walkthrough(place, wishes, is_new=False).run(lambda: place.api.send("PATCH", f"/operations/{number}"))


@click.command("take-out")
@options.operation
@options.objects()
@options.approving
def take_out(place: Workplace, wishes: Wishes, number: int, words: Sequence[str]) -> None:
    """Take one object's change out of a plan."""
    operation = place.api.get(f"/operations/{number}")
    place.cluster_name = place.name_of_cluster(operation["cluster"])
    named = {(target["kind"], target["name"]) for target in place.targets(words)}
    found = [change for change in operation["changes"] if (change["kind"], change["name"]) in named]
    found = [change for change in found if place.given_namespace in (None, change["namespace"])]
    if len(found) != 1:
        held = ", ".join(map(card.identity, operation["changes"]))
        raise BadInput(f"Name one object of the plan, with -n if it has namesakes. It holds: {held}")
    path = f"/operations/{number}/changes/{found[0]['id']}"
    Walkthrough(place, wishes, is_new=False).run(lambda: place.api.send("DELETE", path))


@click.command()
@options.operation
@options.approving
def also(place: Workplace, wishes: Wishes, number: int) -> None:
    """Add the further changes that a card offers, so that it can edit a shared input."""
    Walkthrough(place, wishes, is_new=False).run(lambda: place.api.send("POST", f"/operations/{number}/also"))


@click.command("place")
@options.operation
@click.argument("name")
@click.argument("source")
@options.approving
def choose_place(place: Workplace, wishes: Wishes, number: int, name: str, source: str) -> None:
    """Put the new object NAME into SOURCE, which is one of the places that the card lists."""
    changes = place.api.get(f"/operations/{number}")["changes"]
    offered = {
        (card.short_name(change), home["name"]): (change, home) for change in changes for home in change["places"]
    }
    if (name.lower(), source) not in offered:
        raise BadInput(f"The card offers: {', '.join(map(' '.join, offered)) or 'no places'}.")
    change, home = offered[name.lower(), source]
    path = f"/operations/{number}/changes/{change['id']}/place"
    Walkthrough(place, wishes, is_new=False).run(lambda: place.api.send("PUT", path, {"place": home["id"]}))


@click.command()
@options.operation
@options.reading
def discard(place: Workplace, in_json: bool, number: int) -> None:
    """Discard a plan that was not approved."""
    operation = place.api.send("POST", f"/operations/{number}/discard")
    say(f"Operation {number} is discarded.")
    if in_json:
        click.echo(json.dumps(operation, indent=2))


@click.command()
@options.operation
@options.approving
def revert(place: Workplace, wishes: Wishes, number: int) -> None:
    """Undo a finished operation, in the cluster and the repo."""
    Walkthrough(place, wishes).run(lambda: place.api.send("POST", f"/operations/{number}/revert"))


@click.command()
@options.operation
@options.approving
def retry(place: Workplace, wishes: Wishes, number: int) -> None:
    """Plan the commit of an applied operation again."""
    Walkthrough(place, wishes).run(lambda: place.api.send("POST", f"/operations/{number}/retry"))


@click.command()
@options.operation
@click.option("--for", "duration", metavar="TIME", help="How long it lasts from now, such as 4h.")
@click.option("--permanent", is_flag=True, help="Remove its time limit.")
@click.option("--override-reason", default="", help="In an emergency: why no second approver can be waited for.")
@options.reading
def extend(
    place: Workplace, in_json: bool, number: int, duration: str | None, permanent: bool, override_reason: str
) -> None:
    """Extend a temporary change, or make it permanent."""
    if permanent == (duration is not None):
        raise BadInput("Give either --for or --permanent.")
    path, override = f"/operations/{number}/temporary", {"override_reason": override_reason}
    if permanent:
        operation = place.api.send("DELETE", f"{path}?{urlencode(override, errors='replace')}")
        say(f"Operation {number} is permanent.")
    else:
        operation = place.api.send("PUT", path, {"for": duration, **override})
        card.print_time_limit(operation)
    if in_json:
        click.echo(json.dumps(operation, indent=2))


@click.command()
@options.operation
@options.reading
def split(place: Workplace, in_json: bool, number: int) -> None:
    """Split a plan whose edits fall in several repos."""
    plans = place.api.send("POST", f"/operations/{number}/split")
    for plan in plans["items"]:
        say(f"{plan['title']}: kubectl yeke approve {plan['id']}")
    if in_json:
        click.echo(json.dumps(plans, indent=2))


@click.command("pull-request")
@options.operation
@options.reading
def pull_request(place: Workplace, in_json: bool, number: int) -> None:
    """Ask the provider again for a proposal's pull request."""
    operation = place.api.send("POST", f"/operations/{number}/pull-request")
    say(f"Yeke is asking the provider. To see the answer: kubectl yeke show {number}")
    if in_json:
        click.echo(json.dumps(operation, indent=2))

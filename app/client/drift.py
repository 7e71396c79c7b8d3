"""The commands about differences between a cluster and its repo: drift and keep."""

import json
import time
from collections.abc import Sequence

import click

from app.client import card, options
from app.client.api import Json
from app.client.approving import Walkthrough, Wishes
from app.client.errors import Stopped
from app.client.terminal import local_time, say, table
from app.client.workplace import Workplace

_SITUATIONS = {"missing": ("declared", "(absent)"), "undeclared": ("(not declared)", "exists")}
_WIDEST_VALUE = 50


@click.command()
@click.option("--read", is_flag=True, help="Read the cluster now, instead of showing the last read.")
@click.option("-A", "--all-namespaces", "everywhere", is_flag=True, help="The default, unless -n is given.")
@options.reading
def drift(place: Workplace, in_json: bool, read: bool, everywhere: bool) -> None:
    """List the differences between the cluster and its repo."""
    report = _read(place) if read else place.api.get(f"{place.path}/drift")
    namespace = None if everywhere else place.given_namespace
    report["items"] = [item for item in report["items"] if namespace in (None, item["namespace"])]
    if in_json:
        click.echo(json.dumps(report, indent=2))
    elif report["items"]:
        rows = [row for item in report["items"] for row in _rows(item)]
        table(["OBJECT", "FIELD", "IN THE REPO", "IN THE CLUSTER", "BY"], rows)
    _require_whole(report)
    if not report["items"]:
        say(f"No open differences, as of the read at {local_time(report['read_at'])}.", err=True)


def _rows(item: Json) -> list[list[str]]:
    by = f"operation {item['operation']}" if item["operation"] else ""
    undone = " (undone)" if item["undone"] else ""
    if not item["values"]:
        return [[card.identity(item), "", *_SITUATIONS.get(item["situation"], ("", "")), by + undone]]
    return [
        [card.identity(item), v["field"], _short(v["repo"]), _short(v["live"]), (by or v["manager"] or "") + undone]
        for v in item["values"]
    ]


def _short(value: object) -> str:
    text = "(absent)" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _WIDEST_VALUE else f"{text[: _WIDEST_VALUE // 2]}…{text[-_WIDEST_VALUE // 2 :]}"


def _require_whole(report: Json) -> None:
    """Stop unless everything was read, since "could not read" must never look like "no drift"."""
    troubles = [report["error"], *(gap["message"] for gap in report["could_not_read"])]
    for trouble in filter(None, troubles):
        say(trouble, err=True, fg="yellow")
    if any(troubles):
        raise Stopped("Not everything could be read, so there may be more differences.")
    if not report["read_at"]:
        raise Stopped("This cluster has not been read yet. Run: kubectl yeke drift --read")


def _read(place: Workplace) -> Json:
    """Start a drift read, and return its report once it has ended."""
    report = place.api.send("POST", f"{place.path}/drift")
    say(f"Comparing {place.cluster['name']} with its repo ...", err=True, dim=True)
    while report["status"] == "running":
        time.sleep(0.3)
        report = place.api.get(f"{place.path}/drift")
    return report


@click.command()
@options.objects()
@click.option("--field", "fields", multiple=True, help="Keep only this field, as `drift` names it.")
@options.approving
def keep(place: Workplace, wishes: Wishes, words: Sequence[str], fields: Sequence[str]) -> None:
    """Commit what was changed by hand: keep deployment web"""
    targets = place.targets(words)
    Walkthrough(place, wishes).run(lambda: _adopt(place, targets, list(fields), wishes.reason or ""))


def _adopt(place: Workplace, targets: list[Json], fields: list[str], reason: str) -> Json:
    """Plan the commit of the objects' live values."""
    report = _read(place)
    differing = {(item["group"], card.identity(item)) for item in report["items"]}
    choices = []
    for target in targets:
        group = target["apiVersion"].rpartition("/")[0]
        if (group, card.identity(target)) not in differing:
            _require_whole(report)
            raise Stopped(f"Yeke finds no difference between {card.identity(target)} and the repo: nothing to keep.")
        named = {key: target[key] for key in ("kind", "namespace", "name")}
        choices.append({"group": group, **named, "fields": fields or None})
    return place.api.send("POST", f"{place.path}/drift/adopt", {"items": choices, "reason": reason})

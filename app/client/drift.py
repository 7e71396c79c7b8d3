"""The commands about differences between a cluster and its repo: drift and keep."""

import json
import time
from collections.abc import Sequence

import click

from app.client import card, options
from app.client.api import Json
from app.client.approving import Walkthrough, Wishes
from app.client.errors import BadInput, Stopped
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
    by_hand = place.api.get(f"{place.path}/hand-changes", namespace=namespace, limit=500)
    report["items"] = [item for item in report["items"] if namespace in (None, item["namespace"])]
    if in_json:
        click.echo(json.dumps(report | {"hand_changes": by_hand}, indent=2))
    else:
        if rows := [row for item in report["items"] for row in _rows(item)]:
            table(["OBJECT", "FIELD", "IN THE REPO", "IN THE CLUSTER", "BY"], rows)
        _print_undone(by_hand)
    _require_whole(report)
    if not report["items"]:
        say(f"No open differences, as of the read at {local_time(report['read_at'])}.", err=True)


def _print_undone(by_hand: Json) -> None:
    """Print the changes made by hand that a reconciler undid. They are no longer differences, but can be kept."""
    rows = [
        [card.identity(record), value["field"], _short(value["new"]), record["tool"] or "", local_time(record["at"])]
        for record in by_hand["items"]
        for value in record["values"] or [{"field": f"({record['verb']})", "new": None}]
        if record["undone"]
    ]
    if rows:
        say("\nChanged by hand and undone. `kubectl yeke keep KIND/NAME` applies and commits it.", bold=True)
        table(["OBJECT", "FIELD", "SET TO", "BY", "AT"], rows)
    for gap in by_hand["watch"]["gaps"]:
        say(f"Not watched from {local_time(gap['from'])}: {gap['message']}", err=True, fg="yellow")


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
    """Commit what was changed by hand, undone or not: keep deployment web"""
    target, *others = place.targets(words)
    if others:
        raise BadInput("Keep one object at a time.")
    named = {key: target[key] for key in ("kind", "namespace", "name")}
    choice = {"group": target["apiVersion"].rpartition("/")[0], **named}
    Walkthrough(place, wishes).run(lambda: _plan_keeping(place, choice, set(fields), wishes.reason or ""))


def _plan_keeping(place: Workplace, wanted: Json, fields: set[str], reason: str) -> Json:
    """Plan the commit of the object's recorded changes or, if the watch has none, of its drift."""
    if operation := _keep_recorded(place, wanted, fields, reason):
        return operation
    report = _read(place)
    # The watch may have caught up meanwhile, and only its record outlasts a reconciler's undoing.
    if operation := _keep_recorded(place, wanted, fields, reason):
        return operation
    if not any(wanted.items() <= item.items() for item in report["items"]):
        _require_whole(report)
        raise Stopped(f"Yeke knows of no change to {card.identity(wanted)} that the repo lacks: nothing to keep.")
    choice = wanted | {"fields": sorted(fields) or None}
    return place.api.send("POST", f"{place.path}/drift/adopt", {"items": [choice], "reason": reason})


def _keep_recorded(place: Workplace, wanted: Json, fields: set[str], reason: str) -> Json | None:
    listed = place.api.get(f"{place.path}/hand-changes", kind=wanted["kind"], name=wanted["name"], limit=200)["items"]
    records = [record for record in listed if wanted.items() <= record.items()]
    if fields:  # a record is kept whole
        records = [record for record in records if record["fields"] and set(record["fields"]) <= fields]
    if not records or fields - {field for record in records for field in record["fields"]}:
        return None
    body = {"reason": reason, "also": [record["id"] for record in records[1:]]}
    return place.api.send("POST", f"{place.path}/hand-changes/{records[0]['id']}/keep", body)

"""What people do about drift: read it, adopt it, acknowledge it."""

import json
from collections import defaultdict
from dataclasses import replace

from flask_babel import gettext as _

from app.accounts.models import User
from app.clusters import grants
from app.clusters.connection import connect, explained
from app.clusters.models import Cluster
from app.drift import adopting, reports, schedule
from app.drift.forms import Acknowledging, Adoption, Choice
from app.drift.items import Item
from app.drift.models import Acknowledgement, acknowledged_value
from app.kube import FieldPath, Identity, show_path
from app.kube.paths import path_to_json
from app.operations import history, settlement
from app.operations.forms import MAX_CHANGES
from app.operations.models import Operation
from app.operations.plan import repo_only
from app.platform import audit
from app.platform.db import session
from app.platform.entitlement import gitops_licensed
from app.platform.errors import Conflict, Forbidden, Invalid

AUDITED_CHARACTERS = 200  # of an acknowledged value


def start_read(cluster: Cluster) -> None:
    _require_gitops(cluster)
    schedule.ask(cluster)


def adopt(actor: User, cluster: Cluster, wish: Adoption) -> Operation:
    by_object: dict[Identity, list[Item]] = defaultdict(list)
    for item in _chosen(actor, cluster, wish.items):
        by_object[item.identity].append(item)
    if len(by_object) > MAX_CHANGES:
        raise Invalid(_("A plan holds at most %(limit)s objects. Split it into several.", limit=MAX_CHANGES))
    with explained():
        found = [adopting.change_for(connect(cluster, actor), items) for items in by_object.values()]
    changes = [(change, live) for change, live in filter(None, found) if change.verb != "update" or change.fields]
    if not changes:
        raise Conflict(
            _("The cluster has no value there that could be committed. Read the drift again, or acknowledge it.")
        )
    operation = repo_only.adopt(actor, cluster, changes, wish.reason)
    for change, _live in changes:
        _record_origins(actor, operation, by_object[change.identity])
    session.commit()
    return operation


def _record_origins(actor: User, operation: Operation, items: list[Item]) -> None:
    """Audit which tool made the adopted changes to one object, and when."""
    origins: dict[tuple[str | None, str | None], list[str]] = defaultdict(list)
    for field in (field for item in items for field in item.fields):
        origins[field.manager, field.changed_at.isoformat() if field.changed_at else None].append(field.name)
    for (tool, at), names in origins.items():
        details = {"object": str(items[0].identity), "fields": [*filter(None, names)], "tool": tool, "changed_at": at}
        audit.record(actor, "drift.adopted", operation.cluster.name, operation=operation.id, **details)


def acknowledge(actor: User, cluster: Cluster, wish: Acknowledging) -> None:
    for item in _chosen(actor, cluster, wish.items):
        about = {"cluster_id": cluster.id, **item.identity._asdict(), "user": actor, "reason": wish.reason}
        values = {field.path: acknowledged_value(item.sides[1], field.path) for field in item.fields}
        session.add_all(Acknowledgement(**about, steps=path_to_json(path), value=each) for path, each in values.items())
        if item.change:
            settlement.acknowledge(item.change, item.names, actor.username)
        details = {"object": str(item.identity), "fields": [*filter(None, item.names)], "reason": wish.reason}
        details |= {"situation": item.situation, "values": [_audited(*pair) for pair in values.items() if pair[0]]}
        operation = item.change.operation_id if item.change else None
        audit.record(actor, "drift.acknowledged", cluster.name, operation=operation, **details)
    session.commit()


def _audited(path: FieldPath, value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return f"{show_path(path)} = {text if len(text) <= AUDITED_CHARACTERS else text[:AUDITED_CHARACTERS] + '…'}"


def withdraw(actor: User, cluster: Cluster, acknowledgement_id: int) -> None:
    """Take an acknowledgement back, so that its difference shows again."""
    _require_gitops(cluster)
    found = next((each for each in reports.summary(actor, cluster).acknowledged if each.id == acknowledgement_id), None)
    if found is None:
        raise Conflict(_("This acknowledgement has ended already."))
    grants.require_write(actor, cluster, found.identity)
    name = show_path(found.path)
    reopened = [
        c for c in history.applied_to(cluster.id, found.identity) if settlement.withdraw_acknowledgement(c, name)
    ]
    details = {"object": str(found.identity), "fields": [name] if name else []}
    operation = reopened[0].operation_id if reopened else None
    audit.record(actor, "drift.acknowledgement_withdrawn", cluster.name, operation=operation, **details)
    session.delete(found)
    session.commit()


def _require_gitops(cluster: Cluster) -> None:
    if not gitops_licensed():
        raise Forbidden(_("GitOps mode is not licensed on this server, so drift is neither read nor adopted."))
    if cluster.binding is None:
        raise Conflict(_("This cluster is not bound to a repo, so there is nothing to compare it with. Bind it first."))


def _chosen(actor: User, cluster: Cluster, choices: list[Choice]) -> list[Item]:
    """Return the chosen items, each with only its chosen fields."""
    _require_gitops(cluster)
    items: dict[tuple[str, ...], list[Item]] = defaultdict(list)
    for item in reports.of(actor, cluster).items:
        items[item.identity[1:]].append(item)
    names: dict[Item, set[str]] = defaultdict(set)
    for choice in choices:
        grants.require_read(actor, cluster, choice.namespace or "")
        named = items[choice.kind, choice.namespace or "", choice.name]
        for item in _matching(choice, [item for item in named if choice.group in (None, item.identity.group)]):
            grants.require_write(actor, cluster, item.identity)
            names[item].update(choice.fields or item.names)
    return [replace(item, names=[name for name in item.names if name in names[item]]) for item in names]


def _matching(choice: Choice, items: list[Item]) -> list[Item]:
    has_moved = choice.shown and all(item.fingerprint(choice.fields or item.names) != choice.shown for item in items)
    if not items or has_moved or set(choice.fields or ()) - {name for item in items for name in item.names}:
        named = {"kind": choice.kind, "name": choice.name}
        raise Conflict(_("The drift of %(kind)s %(name)s is not what it was. Look at the list again.", **named))
    return [item for item in items if not choice.fields or set(choice.fields) & set(item.names)]

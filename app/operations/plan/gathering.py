"""Sorts requests into an operation's changes, one for each object."""

from flask_babel import gettext as _

from app.accounts.models import User
from app.adapters.cluster import ClusterError, Refused, Unreachable
from app.clusters import grants
from app.clusters.connection import connect
from app.kube import Identity
from app.operations.forms import MAX_CHANGES, Create, Delete, Request, Target, target_of
from app.operations.models import Operation, PlannedChange
from app.operations.wording import say
from app.platform.errors import Invalid


def gather(actor: User, operation: Operation, requests: list[Request]) -> None:
    changes = {change.identity: change for change in operation.changes}
    for new in _changes(operation, requests):
        grants.require_write(actor, operation.cluster, new.identity)
        if (known := changes.setdefault(new.identity, new)) is new:
            operation.changes.append(new)
        elif new.verb == "update" and known.verb != "delete" and known.api_version == new.api_version:
            known.requests = [*(known.requests or []), *(new.requests or [])]
        else:
            raise Invalid(_("%(object)s is in this plan already. Take that change out first.", object=new.identity))
    if len(changes) > MAX_CHANGES:
        raise Invalid(_("A plan holds at most %(limit)s objects. Split it into several.", limit=MAX_CHANGES))


def refusal(about: Target | PlannedChange, sentence: str) -> Invalid:
    """Return the error for one change of several, which says which object is meant."""
    return Invalid(changes=f"{Identity('', about.kind, about.namespace or '', about.name)}: {sentence}")


def _changes(operation: Operation, requests: list[Request]) -> list[PlannedChange]:
    targets = [Target.parse(target_of(r.object)) if isinstance(r, Create) else r for r in requests]
    namespaced: list[bool] = []
    try:
        kube = connect(operation.cluster)
        for target in targets:
            namespaced.append(kube.kind(target.api_version, target.kind).namespaced)
    except (Unreachable, Refused):  # the dry run will meet this too, and put it on the card
        namespaced = [bool(target.namespace) for target in targets]
    except ClusterError as error:
        raise refusal(targets[len(namespaced)], say(error.message)) from None
    return [_change(*each) for each in zip(requests, targets, namespaced, strict=True)]


def _change(request: Request, target: Target, namespaced: bool) -> PlannedChange:
    if namespaced and not target.namespace:
        raise refusal(target, _("A %(kind)s lives in a namespace. Say which.", kind=target.kind))
    stored = request.model_dump()
    if isinstance(request, Create) and not namespaced:
        stored["object"]["metadata"].pop("namespace", None)
    return PlannedChange(
        verb=request.verb if isinstance(request, Create | Delete) else "update",
        api_version=target.api_version,
        kind=target.kind,
        namespace=target.namespace if namespaced else "",
        name=target.name,
        requests=[stored],
    )

"""What an operation does, in one line: the card's title and the commit's subject."""

from app.kube import ABSENT, is_secret
from app.messages import Message, message
from app.operations.models import PlannedChange

_NAMED = 3


def title(changes: list[PlannedChange]) -> Message:
    if len(changes) == 1:
        return title_of(changes[0])
    names = ", ".join(f"{change.kind} {change.name}" for change in changes[:_NAMED])
    more = len(changes) - _NAMED
    return message("title.many", names=names, more=more) if more > 0 else message("title.several", names=names)


def title_of(change: PlannedChange) -> Message:
    fields = change.for_engine().fields
    if len(fields) != 1:
        return message(f"title.{change.verb}", object=change.identity)
    field, path = fields[0], change.paths[0]
    if path == "spec.replicas" and field.new is not ABSENT:
        return message("title.scale", object=change.identity, replicas=field.new)
    if field.path[-1] == "image" and isinstance(field.new, str) and not is_secret(change.before or {}):
        return message("title.image", object=change.identity, image=field.new[:200])
    short = path.removeprefix("spec.template.spec.")[:200]
    return message("title.remove" if field.new is ABSENT else "title.set", object=change.identity, field=short)


def of_removal(changes: list[PlannedChange]) -> Message:
    return message("title.override", object=changes[0].identity)

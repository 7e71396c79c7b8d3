"""Finds the declarations that would still point at a deleted object. They are listed, and never edited."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from app.engine.goal import Goal
from app.engine.stage import Declared
from app.engine.survey import Survey
from app.kube import Identity
from app.kube.identity import is_meant
from app.kube.reference_table import maps_at, stated_namespaces
from app.messages import Message, message


def dangling(survey: Survey, deleted: Sequence[Identity], goals: Iterable[Goal]) -> Iterator[Message]:
    for referrer in _remaining(survey, deleted, goals) if deleted else ():
        text = repr(referrer.obj)
        for target in deleted:
            if target.kind == "Namespace" and referrer.identity.namespace == target.name:
                yield _note("dangling_reference.namespace", referrer, target)
            elif target.kind == "CustomResourceDefinition" and _is_instance(survey, referrer.identity, target):
                yield _note("dangling_reference.definition", referrer, target)
            elif repr(target.name) in text:
                yield from _notes(referrer, target)


def _remaining(survey: Survey, deleted: Sequence[Identity], goals: Iterable[Goal]) -> Iterator[Declared]:
    """Yields the declarations as the plan leaves them."""
    wanted = {goal.identity: goal for goal in goals if goal.wanted}
    for _, declared in survey.objects:
        if goal := wanted.pop(declared.identity, None):
            yield replace(declared, obj=goal.wanted or {})
        elif not any(declared.identity.name == gone.name and is_meant(declared.identity, gone) for gone in deleted):
            yield declared
    yield from (Declared(identity, goal.wanted or {}, goal.sources[0].path) for identity, goal in wanted.items())


def _is_instance(survey: Survey, identity: Identity, definition: Identity) -> bool:
    if identity.group != definition.name.partition(".")[2]:
        return False
    names = (entry for _, declared in survey.find(definition) for entry in maps_at(declared.obj, ["spec", "names"]))
    return any(entry.get("kind") == identity.kind for entry in names)


def _notes(referrer: Declared, target: Identity) -> Iterator[Message]:
    for stated in stated_namespaces(referrer.identity.kind, referrer.obj, target):
        if target.namespace and not stated and not referrer.namespace_is_settled:
            yield _note("dangling_reference.uncertain", referrer, target)
        elif target.namespace in ("", stated or referrer.identity.namespace):
            yield _note("dangling_reference", referrer, target)


def _note(key: str, referrer: Declared, target: Identity) -> Message:
    elsewhere = target.namespace and target.namespace != referrer.identity.namespace
    name = f"{target.namespace}/{target.name}" if elsewhere else target.name
    who = referrer.identity
    return message(key, referrer=f"{who.kind} {who.name}", target=f"{target.kind} {name}", file=referrer.file)

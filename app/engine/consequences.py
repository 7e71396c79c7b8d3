"""Works out which changes to live objects an edit amounts to, so that a plan can take them in."""

from collections.abc import Iterator, Sequence
from typing import Any

from app.engine.goal import Goal
from app.engine.proof.comparison import Stray
from app.engine.proof.prover import Prover
from app.engine.reflection import Consequence
from app.engine.stage import Source
from app.engine.survey import Survey
from app.engine.tree import Edits
from app.kube import ABSENT, FieldChange, Identity, Key, Obj, applied, differences, is_secret, same, show_path, value_at
from app.kube.masking import held_by_secrets, shares_text, wrapped_values
from app.messages import Failure

_TAKE_OTHERS_ALONG = ("Namespace", "CustomResourceDefinition", "PersistentVolumeClaim")


def of(survey: Survey, edits: Edits, sources: Sequence[Source]) -> list[Consequence] | None:
    """Returns all that the edits change, or None if no plan could say it. They may lead through `sources`' parents."""
    strays = _strays(survey, edits, sources)
    return None if strays is None else _described(survey, strays)


def besides(survey: Survey, edits: Edits, goal: Goal, homes: dict[Goal, Source]) -> list[Consequence]:
    """Returns what the edits change besides the plan's goals, if they bring `goal` nearer."""
    goals = {other.identity: other for other in homes}
    strays = _strays(survey, edits, list(homes.values())) or []
    asked = [one for one in strays if one.identity in goals and _is_asked(one, goals[one.identity])]
    helps = any(one.identity == goal.identity for one in asked)
    if not helps or not all(_is_as_wanted(one, goals[one.identity]) for one in asked):
        return []
    return _described(survey, [one for one in strays if one not in asked]) or []


def _strays(survey: Survey, edits: Edits, sources: Sequence[Source]) -> list[Stray] | None:
    """Returns the differences that the edits make.

    Where they reach another Application or release, its workloads are listed, and not the declaration itself.
    """
    strays: list[Stray] = []
    try:
        Prover(survey, {}, strays, sources).state(survey.workspace.edited(edits))
    except Failure:
        return None
    further = [stray.source for stray in strays if stray.source.declaration and stray.source not in sources]
    return _strays(survey, edits, [*sources, *further]) if further else strays


def _is_asked(stray: Stray, goal: Goal) -> bool:
    return goal.asks_for(stray.path) or not stray.path


def _is_as_wanted(stray: Stray, goal: Goal) -> bool:
    if stray.now is None or goal.wanted is None:
        return stray.now is None and goal.wanted is None
    return same(value_at(stray.now.obj, stray.path), value_at(goal.wanted, stray.path), goal.change.schema, stray.path)


def _described(survey: Survey, strays: list[Stray]) -> list[Consequence] | None:
    by_object: dict[Identity, list[Stray]] = {}
    for stray in strays:
        by_object.setdefault(stray.identity, []).append(stray)
    found = [_consequence(own) for own in by_object.values()]
    secrets = [text for source in {stray.source for stray in strays} for text in _secrets(survey, source)]
    is_sayable = all(map(_can_be_planned, strays)) and not any(shares_text(one.request, secrets) for one in found)
    return found if is_sayable else None


def _can_be_planned(stray: Stray) -> bool:
    """Returns whether a plan may be offered this change.

    A consequence is stored in the clear. A deletion that takes others along needs its name typed.
    """
    objects = [declared.obj for declared in (stray.was, stray.now) if declared]
    is_wide = stray.now is None and stray.identity.kind in _TAKE_OTHERS_ALONG
    return stray.source.deploys and not is_wide and not any(is_secret(obj) or wrapped_values(obj) for obj in objects)


def _secrets(survey: Survey, source: Source) -> Iterator[str]:
    render = survey.render_of(source)
    yield from (*render.copied_secrets, *held_by_secrets(declared.obj for declared in render.objects))


def _consequence(strays: list[Stray]) -> Consequence:
    identity, was, now = strays[0].identity, strays[0].was, strays[0].now
    obj = was.obj if was else now.obj if now else {}
    metadata = {"name": identity.name} | ({"namespace": identity.namespace} if identity.namespace else {})
    target: dict[str, Any] = {"apiVersion": obj["apiVersion"], "kind": identity.kind}
    if was is None:
        created = obj | {"metadata": obj["metadata"] | metadata}
        return Consequence(*identity, "create", [], {"verb": "create", "object": created})
    if now is None:
        return Consequence(*identity, "delete", [], {"verb": "delete", **target, **metadata})
    # Paths match by prefix: an added map differs key by key, a removed one whole, and strays are compared in reverse.
    paths = {stray.path for stray in strays}
    fields = [f for f in differences(was.obj, now.obj) if any(f.path[: len(p)] == p[: len(f.path)] for p in paths)]
    original = _excerpt(was.obj, fields, target | {"metadata": metadata})
    request = {"verb": "edit", **target, **metadata, "original": original, "edited": applied(original, fields)}
    return Consequence(*identity, "update", [show_path(field.path) for field in fields], request)


def _excerpt(obj: Obj, fields: list[FieldChange], excerpt: Obj) -> Obj:
    """Adds to `excerpt` the parts of the object that an edit request needs for these changes.

    That is the old values, and the keys of the list items that hold a new value or come after one. Without those, a new
    env var would read as a new container.
    """
    for field in fields:
        around = [field.path[:end] for end in range(1, len(field.path))]
        around += ((*field.path[:-1], key) for key in field.followers)
        for path in around:
            if isinstance(key := path[-1], Key) and value_at(obj, path) and not value_at(excerpt, path):
                excerpt = applied(excerpt, [FieldChange(path, ABSENT, key.stated)])
        if field.old is not ABSENT:
            excerpt = applied(excerpt, [FieldChange(field.path, ABSENT, field.old)])
    return excerpt

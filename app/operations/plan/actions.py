"""The everyday changes that the object browser offers. Each turns a form into a request."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flask_babel import gettext as _
from pydantic import Field

from app import yamltext
from app.kube import Identity, Obj, masked, read_objects, value_at, without_bookkeeping
from app.kube.containers import containers
from app.kube.equality import quantity
from app.messages import N_, Failure
from app.operations.forms import Delete, Edit, Request, Word, target_of
from app.operations.wording import say
from app.platform.errors import Invalid
from app.platform.inputs import Input
from app.web.forms import Form

_POD, _JOB = ("", "Pod"), ("batch", "Job")
AMOUNTS = [(bound, resource) for bound in ("requests", "limits") for resource in ("cpu", "memory")]


@dataclass(frozen=True)
class Action:
    name: str
    words: str
    fits: Callable[[Obj], object]
    live_values: Callable[[Obj, Obj], dict[str, Any]]  # of the form's fields, from the object and the chosen container
    request: Callable[[Obj, Form], Request]
    defaults: Callable[[Obj], dict[str, Any]] = lambda _obj: {}  # for fields that `request` merges itself

    @property
    def label(self) -> str:
        return str(_(self.words))


def available(obj: Obj, verbs: tuple[str, ...]) -> list[Action]:
    """Return the actions that the cluster can carry out on this object, given the verbs of its kind."""
    possible = (action for action in ACTIONS.values() if ("delete" if action.name == "delete" else "patch") in verbs)
    return [action for action in possible if action.fits(obj)]


def _has_containers(*but_not: tuple[str, str]) -> Callable[[Obj], bool]:
    """Return a test for objects with containers, except those of the kinds in which the field cannot change."""
    return lambda obj: bool(containers(obj)) and Identity.of(obj)[:2] not in but_not


class _Scale(Input):
    replicas: int = Field(ge=0, le=2**31 - 1)


class _Image(Input):
    image: Word


class _Variable(Input):
    variable: Word


def _scale(obj: Obj, form: Form) -> Request:
    return _edit(obj, obj | {"spec": obj["spec"] | {"replicas": form.parse(_Scale).replicas}})


def _in_container(change: Callable[[Obj, Form], None]) -> Callable[[Obj, Form], Request]:
    def request(obj: Obj, form: Form) -> Request:
        edited = copy.deepcopy(obj)
        container = containers(edited).get(form.values.get("container", ""))
        if container is None:
            raise Invalid(_("The object has no such container any more. Open the form again."))
        change(container, form)
        return _edit(obj, edited)

    return request


def _set_image(container: Obj, form: Form) -> None:
    container["image"] = form.parse(_Image).image


def _set_env(container: Obj, form: Form) -> None:
    name, env = form.parse(_Variable).variable, container.setdefault("env", [])
    at = next((index for index, entry in enumerate(env) if entry["name"] == name), len(env))
    if "remove" in form.values and at == len(env):
        raise Invalid(variable=_("The container has no such variable."))
    env[at : at + 1] = [] if "remove" in form.values else [{"name": name, "value": form.values.get("value", "")}]


def _set_resources(container: Obj, form: Form) -> None:
    cures = {
        "cpu": _("Enter cores, such as 2 or 0.5, or thousandths of a core, such as 250m."),
        "memory": _("Enter an amount such as 512Mi or 2Gi. Kubernetes has no MB or GB: its units are Mi, Gi, M and G."),
    }
    given = {(bound, name): form.values.get(f"{bound}_{name}", "").strip() for bound, name in AMOUNTS}
    if wrong := {f"{b}_{name}": cures[name] for (b, name), typed in given.items() if typed and quantity(typed) is None}:
        raise Invalid(**wrong)
    for bound, resource in AMOUNTS:
        amounts = container.setdefault("resources", {}).setdefault(bound, {})
        if typed := given[bound, resource]:
            amounts[resource] = typed
        else:
            amounts.pop(resource, None)


def _amounts(_obj: Obj, container: Obj) -> dict[str, Any]:
    return {f"{bound}_{name}": value_at(container, ("resources", bound, name)) or "" for bound, name in AMOUNTS}


def _as_yaml(obj: Obj) -> dict[str, Any]:
    text = yamltext.dump(masked(without_bookkeeping(obj)))
    return {"yaml": text, "original": text}


def _edit_yaml(_live: Obj, form: Form) -> Request:
    """Return the edit against the text that the form began with, so that what others changed since stays."""
    edited = typed_objects(form.values.get("yaml", ""))
    if len(edited) != 1:
        raise Invalid(yaml=_("Keep this to the one object."))
    return _edit(typed_objects(form.values.get("original", ""))[0], edited[0])


def typed_objects(text: str) -> list[Obj]:
    try:
        objects = read_objects(text.replace("\r\n", "\n").encode())  # browsers send every line end as CRLF
    except Failure as failure:
        raise Invalid(yaml=say(failure.message)) from None
    if not objects:
        raise Invalid(yaml=_("There is no object here. Paste one as YAML or JSON."))
    return objects


def _edit(original: Obj, edited: Obj) -> Request:
    copies = {"original": without_bookkeeping(original), "edited": without_bookkeeping(edited)}
    return Edit.parse(target_of(original) | copies)


ACTIONS = {
    action.name: action
    for action in (
        Action(
            "scale",
            N_("Scale"),
            lambda obj: isinstance(value_at(obj, ("spec", "replicas")), int),
            lambda obj, _container: {"replicas": obj["spec"]["replicas"]},
            _scale,
        ),
        Action(
            "image",
            N_("Set image"),
            _has_containers(_JOB),
            lambda _obj, c: {"image": c.get("image")},
            _in_container(_set_image),
        ),
        Action("env", N_("Set env var"), _has_containers(_JOB, _POD), lambda _obj, _c: {}, _in_container(_set_env)),
        Action("resources", N_("Set resources"), _has_containers(_JOB, _POD), _amounts, _in_container(_set_resources)),
        Action("yaml", N_("Edit as YAML"), bool, lambda _obj, _c: {}, _edit_yaml, defaults=_as_yaml),
        Action("delete", N_("Delete"), bool, lambda _obj, _c: {}, lambda obj, _form: Delete.parse(target_of(obj))),
    )
}

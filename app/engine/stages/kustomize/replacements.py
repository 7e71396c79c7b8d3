"""A field that a replacement fills is changed where the value comes from."""

from dataclasses import replace
from typing import Any

from app.engine.stages.kustomize import paths
from app.engine.stages.kustomize.inputs import Finder, Input
from app.engine.stages.kustomize.selecting import is_picked
from app.engine.stages.kustomize.spot import Spot
from app.engine.stages.kustomize.subject import Subject
from app.kube import ABSENT, FieldChange, Key, value_at


def at_source(subject: Subject, replacement: Input, field: FieldChange) -> tuple[Subject, FieldChange] | None:
    """The same change, as one to the source. None where that would rename an object or write a Secret."""
    step, site = replacement.step, subject.site
    selector = step.spot.field("source")
    trace = next((trace for trace in site.served_by(step) if is_picked(trace, selector)), None)
    steps = paths.dotted_steps(selector.field("fieldPath").text or "metadata.name")
    if trace is None or trace.kind == "Secret" or steps in (["metadata", "name"], ["metadata", "namespace"]):
        return None
    obj = site.paired.rendered.get(trace) or (trace.declaration.spot.mapping if trace.declaration else {})
    source = Subject(site, trace, obj, step.order)
    path = (*_path(steps, obj), *field.path[len(paths.dotted_steps(replacement.spot.text)) :])
    stated = Finder(trace, obj, FieldChange(path, field.old, field.new)).among(source.steps)
    old = value_at(obj, path) or (stated[0].value if stated else ABSENT)
    new = _put(_taken(field, _options(replacement.spot)), old, selector.field("options"))
    return None if new is None else (source, FieldChange(path, old, new))


def before(subject: Subject, replacement: Input, field: FieldChange) -> tuple[Subject, FieldChange] | None:
    """The change as one to earlier inputs, if it leaves alone the part that the replacement writes."""
    options = _options(replacement.spot)
    delimiter, index = options.field("delimiter").text, options.field("index").value or 0
    if not delimiter or not isinstance(field.new, str):
        return None
    old, new = (str(value).split(delimiter)[index : index + 1] for value in (field.old, field.new))
    earlier = replace(subject, until=replacement.step.order)
    stated = Finder(subject.trace, subject.obj, field).among(earlier.steps)
    if not old or old != new or not stated:
        return None
    own = str(stated[0].value).split(delimiter)[index : index + 1] or old
    return earlier, replace(field, old=_put(own[0], field.old, options), new=_put(own[0], field.new, options))


def _options(field_path: Spot) -> Spot:
    target = field_path.parent.parent if field_path.parent is not None else None
    return field_path["options"] if target is None else target.field("options")


def _path(steps: list[str], obj: Any) -> paths.Path:
    path: paths.Path = ()
    for step in steps:
        if step.startswith("["):
            key, _, value = step[1:-1].partition("=")
            path = (*path, Key(((key, int(value) if value.isdigit() and key != "name" else value),)))
        else:
            path = (*path, int(step) if step.isdigit() and isinstance(value_at(obj, path), list) else step)
    return path


def _taken(field: FieldChange, options: Spot) -> Any:
    """The part of the new value that the replacement writes, such as an image's tag."""
    delimiter, index = options.field("delimiter").text, options.field("index").value or 0
    if not delimiter:
        return field.new
    old, new = str(field.old).split(delimiter), str(field.new).split(delimiter)
    index = min(max(index, 0), len(new) - 1)
    return new[index] if old[:index] + old[index + 1 :] == new[:index] + new[index + 1 :] else None


def _put(value: Any, old: Any, options: Spot) -> Any:
    delimiter, index = options.field("delimiter").text, options.field("index").value or 0
    if value is None or value is ABSENT:
        return value
    if delimiter:
        pieces = str(old).split(delimiter)
        return delimiter.join([*pieces[:index], str(value), *pieces[index + 1 :]])
    if isinstance(old, str) and isinstance(value, int | float):
        return str(value).lower()
    return int(value) if type(old) is int and str(value).isdigit() else value

"""A field that a replacement fills is changed where the value comes from."""

import re
from dataclasses import replace
from typing import Any

from app.engine.stages.kustomize import paths
from app.engine.stages.kustomize.inputs import FieldInput, Finder
from app.engine.stages.kustomize.selecting import is_picked
from app.engine.stages.kustomize.spot import Spot
from app.engine.stages.kustomize.subject import Subject
from app.kube import ABSENT, FieldChange, Key, value_at

_IDENTIFYING = (("metadata", "name"), ("metadata", "namespace"))


def at_source(subject: Subject, replacement: FieldInput, field: FieldChange) -> tuple[Subject, FieldChange] | None:
    """Returns the change as one to the source. None where that would rename an object or write a Secret."""
    found = _source(subject, replacement, field)
    if found is None or found[0].trace.kind == "Secret" or found[1].path in _IDENTIFYING:
        return None
    source, held = found
    return source, replace(held, new=_put(field.new, held.old, replacement.step.spot.field("source").field("options")))


def split(
    subject: Subject, replacement: FieldInput, field: FieldChange
) -> tuple[tuple[Subject, FieldChange] | None, FieldChange]:
    """Returns the change to the text that the replacement finds, if any, and the change to the part that it writes."""
    options = _options(replacement.spot)
    delimiter, index = options.field("delimiter").text, options.field("index").value or 0
    if not delimiter or not isinstance(field.new, str):
        return None, field
    earlier = replace(subject, until=replacement.step.order)
    stated = Finder(subject.trace, subject.obj, field).among(earlier.steps)
    source, old = _source(subject, replacement, field), str(field.old).split(delimiter)
    is_cut = replacement.step.spot.field("source").field("options").field("delimiter")
    width = 1 if source is None or is_cut else str(source[1].old).count(delimiter) + 1
    start = max(min(index, len(old) - width), 0)
    head, written, tail = old[:start], old[start : start + width], old[start + width :]
    own = str(stated[0].value).split(delimiter)[index : index + 1] if stated and index >= 0 else []
    pattern = [re.escape(delimiter.join(side)) for side in (head, written, tail)]
    for changing in ({1}, {0}, {2}, {0, 2}, {0, 1, 2}):
        groups = (f"({'.*?' if text and at in changing else text})" for at, text in enumerate(pattern))
        before, after = (re.escape(delimiter) * bool(side) for side in (head, tail))
        if found := re.fullmatch(f"{next(groups)}{before}{next(groups)}{after}{next(groups)}", field.new, re.DOTALL):
            sides = ([*head, *own, *tail], [*filter(None, [found[1]]), *own, *filter(None, [found[3]])])
            was, now = map(delimiter.join, sides)
            rest = (earlier, replace(field, old=was, new=now)) if was != now else None
            return rest, replace(field, old=delimiter.join(written), new=found[2])
    return None, replace(field, new=field.old)


def _source(subject: Subject, replacement: FieldInput, field: FieldChange) -> tuple[Subject, FieldChange] | None:
    """Returns the object that the value is taken from, and that field as it is."""
    step, site = replacement.step, subject.site
    selector = step.spot.field("source")
    if (trace := next((trace for trace in site.served_by(step) if is_picked(trace, selector)), None)) is None:
        return None
    obj = site.paired.rendered.get(trace) or (trace.declaration.spot.mapping if trace.declaration else {})
    source = Subject(site, trace, obj, step.order)
    steps = paths.dotted_steps(selector.field("fieldPath").text or "metadata.name")
    path = (*_path(steps, obj), *field.path[len(paths.dotted_steps(replacement.spot.text)) :])
    stated = Finder(trace, obj, FieldChange(path, field.old, field.new)).among(source.steps)
    old = value_at(obj, path) or (stated[0].value if stated else ABSENT)
    return source, FieldChange(path, old, old)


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


def _put(value: Any, old: Any, options: Spot) -> Any:
    delimiter, index = options.field("delimiter").text, options.field("index").value or 0
    if value is ABSENT:
        return value
    if delimiter:
        pieces = str(old).split(delimiter)
        return delimiter.join([*pieces[:index], str(value), *pieces[index + 1 :]])
    if isinstance(old, str) and isinstance(value, int | float):
        return str(value).lower()
    return int(value) if type(old) is int and str(value).isdigit() else value

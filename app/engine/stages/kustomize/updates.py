"""Candidates for an update: the input that decides each field or, where that is not ours to edit, an override."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from app.engine.stage import Candidate
from app.engine.stages.kustomize import paths, replacements, spelling
from app.engine.stages.kustomize.images import Course, Images, is_image
from app.engine.stages.kustomize.inputs import FieldInput, Finder
from app.engine.stages.kustomize.overrides import Overrides
from app.engine.stages.kustomize.subject import Subject
from app.kube import ABSENT, FieldChange, applied


def candidates(subject: Subject, fields: Sequence[FieldChange]) -> Iterator[Candidate]:
    """Yields one edit for all the fields, then all edits for the first, since the search comes back for the rest."""
    all_at_once = [together(subject, fields)] if len(fields) > 1 else []
    seen = []
    for candidate in itertools.chain(all_at_once, _for_field(subject, fields[0])):
        if candidate.edits and candidate.edits not in seen:
            seen.append(candidate.edits)
            yield candidate


def together(subject: Subject, fields: Sequence[FieldChange]) -> Candidate:
    """Returns the best edit for each field, each on top of those before it. One may settle another's field too."""
    result = Candidate()
    for field in fields:
        if best := next(_for_field(subject, field), None):
            result = result.then(best)
            is_by_key = not any(isinstance(step, int) for step in field.path)
            subject = subject.after(best, applied(subject.obj, [field]) if is_by_key else subject.obj)
    return result


def _for_field(subject: Subject, field: FieldChange) -> Iterator[Candidate]:
    """Yields the edits for one field.

    A name that looks like a reference may be none that kustomize follows, so it is also tried as it stands.
    """
    names = spelling.declared_names(subject.site.paired.rendered)
    attempts = [_as_spelt(subject, field)]
    if (declared := spelling.field_as_declared(field, names)) != field:
        attempts.insert(0, _as_spelt(replace(subject, obj=spelling.as_declared(subject.obj, names)), declared))
    return (candidate for turn in itertools.zip_longest(*attempts) for candidate in turn if candidate)


def _as_spelt(subject: Subject, field: FieldChange) -> Iterator[Candidate]:
    finder = Finder(subject.trace, subject.obj, field)
    inputs = finder.among(subject.steps)
    is_replaced = bool(inputs) and inputs[0].step.kind == "replacement"
    if is_image(subject.trace, field) and ((course := Course.of(finder, subject.steps)).met or not is_replaced):
        yield from Images(subject, field, course)
    elif is_replaced:
        yield from _replaced(subject, field, inputs[0])
    elif inputs or field.new is not ABSENT or subject.trace.declaration is None:
        yield from _by_position(subject, field, inputs)
        yield from _at_inputs(subject, field, inputs)
        yield from _at_likely_inputs(subject, finder, inputs)
        yield from _overrides(subject, field, inputs)


def _is_editable(subject: Subject, one: FieldInput) -> bool:
    return one.step.kind != "replacement" and subject.may_edit(one.step, one.spot.file)


def _at_inputs(subject: Subject, field: FieldChange, inputs: list[FieldInput]) -> Iterator[Candidate]:
    """Yields the edits to the inputs that decide a field.

    Taking a field out of one input would show an earlier one's value. A patch can say instead that it goes.
    """
    needed = inputs if field.new is ABSENT else inputs[:1]
    is_overridden = len(needed) > 1 and needed[0].step.kind == "patch" and not needed[0].is_positional
    if not needed or is_overridden or not all(_is_editable(subject, one) for one in needed):
        return
    first = subject.site.candidate(partial(needed[0].edit, field=field))
    if len(needed) == 1:
        yield first
    elif first.edits:
        later = replace(subject.after(first, subject.obj), obj=subject.obj)
        yield from (first.then(rest) for rest in _as_spelt(later, field))


def _at_likely_inputs(subject: Subject, finder: Finder, tried: list[FieldInput]) -> Iterator[Candidate]:
    """Yields an edit to the JSON patch operation that probably sets the field.

    An operation's position may have been shifted since, by one that adds or removes an item.
    """
    for one in replace(finder, any_position=True).among(subject.steps)[:1]:
        if (
            one.step.is_json_patch
            and _is_editable(subject, one)
            and (not tried or one.step.order > tried[0].step.order)
        ):
            yield subject.site.candidate(partial(one.edit, field=finder.field))


def _by_position(subject: Subject, field: FieldChange, inputs: list[FieldInput]) -> Iterator[Candidate]:
    """Yields edits to parts of a list.

    A list without keys changes whole, but an operation or a replacement may decide just the part that differs.
    """
    whole = inputs[0].spot.address if inputs else ()
    coarse, fine = (list(paths.parts(field, by_item=by_item)) for by_item in (False, True))
    for parts in (coarse, fine) if coarse != fine else (fine,):
        finders = (Finder(subject.trace, subject.obj, part) for part in parts if part != field)
        deciding = [finder.among(subject.steps)[:1] for finder in finders]
        if deciding and all(found and found[0].is_positional and not _holds(found[0], whole) for found in deciding):
            yield together(subject, parts)


def _holds(one: FieldInput, address: tuple[object, ...]) -> bool:
    return address[: len(one.spot.address)] == one.spot.address


def _overrides(subject: Subject, field: FieldChange, inputs: list[FieldInput]) -> Iterator[Candidate]:
    if not any(isinstance(step, int) for step in field.path):
        deciding = inputs[0].step.order if inputs else -1
        yield from (overrides := Overrides(subject, field, lambda order: order >= deciding))
        yield from overrides.last_resort() if inputs and inputs[0].step.kind in ("labels", "annotations") else ()


def _replaced(subject: Subject, field: FieldChange, replacement: FieldInput) -> Iterator[Candidate]:
    """Yields the edits for a field that a replacement sets.

    The source comes last where an edit is bound to reach further: its rejection then tells the operator why.
    """
    overrides = _overrides(subject, field, [replacement])
    rest, part = replacements.split(subject, replacement, field)
    if rest and part.old == part.new:
        yield from _as_spelt(*rest)
    if (found := replacements.at_source(subject, replacement, part)) is None or part.old == part.new:
        yield from overrides
        return
    source, changed = found
    site = subject.site
    reached = {trace for trace in site.served_by(replacement.step) if trace in site.paired.rendered} - {subject.trace}
    at_source = _said_to_be_a_source(_as_spelt(source, changed))
    if rest:
        at_source = (one.then(other) for one in at_source for other in _after(one, *rest))
    yield from itertools.chain(*((at_source, overrides) if reached <= site.planned else (overrides, at_source)))


def _after(first: Candidate, subject: Subject, field: FieldChange) -> Iterator[Candidate]:
    """Yields the best candidate for the field, on top of another's edits."""
    later = replace(subject.after(first, subject.obj), until=subject.until)
    return itertools.islice(_as_spelt(later, field), 1)


def _said_to_be_a_source(at_source: Iterator[Candidate]) -> Iterator[Candidate]:
    for candidate in at_source:
        yield replace(candidate, inputs=[where.leading_to("input.replacement") for where in candidate.inputs])

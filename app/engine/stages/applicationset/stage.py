"""Generates an ApplicationSet's Applications, and carries a change to one of them back to the parameter behind it."""

import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, replace
from typing import Any

from app.engine.copies import copies, rebased
from app.engine.draft import Draft
from app.engine.expressions import TextPart, carried_over
from app.engine.places import Field, InObject, put
from app.engine.scope import Entry
from app.engine.stage import Candidate, Render, Source, Stage, Task
from app.engine.stages.applicationset.generators import Generators, files_of, merged
from app.engine.stages.applicationset.templates import Templating
from app.engine.workspace import Workspace, parsed
from app.kube import FieldChange, located, nodes, objects_in, value_at
from app.kube.paths import Inner
from app.messages import Failure, Message, message

_MAX_GUESSES = 8


@dataclass(frozen=True)
class ApplicationSet(Stage):
    layout = "applicationset"

    spec: Field
    entry: Entry

    def render(self, workspace: Workspace, source: Source, earlier: Render, attempt: int) -> Render:
        """Renders the set's Applications. Each Application's detail is the inputs that its parameters come from."""
        options = [option.text for option in self.spec["goTemplateOptions"]]
        templating = Templating(workspace, bool(self.spec["goTemplate"]), "missingkey=error" in options)
        generators, objects = Generators(workspace, templating, self.entry), []
        for generator in self.spec["generators"]:
            found = generators.run(generator)
            own = next((generator[kind]["template"].mapping for kind in generator.mapping if kind != "selector"), {})
            template = [merged(self.spec["template"].mapping, _stated(own)), self.spec["templatePatch"].text]
            for one, (body, patch) in zip(
                found, templating.filled(template, [f.parameters for f in found]), strict=True
            ):
                body = merged(body, next(iter(parsed(patch, "templatePatch")), None) or {})
                whole = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application"} | body
                if not any(objects_in(whole)):
                    raise Failure("render_failed.declaration", field="spec.template.metadata.name")
                objects.append(source.declare(workspace, whole, self.spec.place.file, detail=one.inputs))
        return Render(objects)

    def candidates(self, task: Task) -> Iterator[Candidate]:
        assert task.declared
        assert task.wanted
        guesses = [guess for field in task.fields for guess in _at_parameters(task, field)]
        template = self.spec["template"]
        guesses[_MAX_GUESSES:] = [(template, rebased(template.value, task.declared.obj, task.wanted))]
        for where, value in guesses:
            draft = Draft(task.workspace)
            requests = put(draft, where.place, value)
            yield Candidate(draft.edits, [message("input.set_parameter", file=where.place)], requests=requests)

    def files(self, workspace: Workspace) -> Set[str]:
        """Returns the files that its git generators read.

        A pattern that a parameter completes counts for all that it could match.
        """
        gits = (
            Field(_with_wildcards(git), self.spec.place) for path, git in nodes(self.spec.value) if path[-1] == "git"
        )
        return {file for git in gits for mount in workspace.tops for file in files_of(workspace, mount, git)}

    @property
    def places(self) -> Iterable[InObject]:
        places = (self.spec[name].place for name in ("generators", "template"))
        return [place for place in places if isinstance(place, InObject)]

    def remarks(self, workspace: Workspace, source: Source, edited: Set[str]) -> Iterator[Message]:
        if any(path[-1] == "clusters" for path, _ in nodes(self.spec["generators"].value)):
            shared = [file for file in sorted(edited) if (self.entry.destination or "\0") not in file]
            yield from (message("inherited_by.clusters", source=source, file=file) for file in shared[:1])


def _at_parameters(task: Task, field: FieldChange) -> Iterator[tuple[Field, Any]]:
    """Yields parameters with their new values: maps that were copied whole, then texts that are part of the field."""
    assert task.declared
    assert task.wanted
    for written in task.declared.detail:
        for copy in sorted(copies(written.value, task.declared.obj, task.wanted, field), key=lambda c: -c.likelihood):
            yield _at(written, copy.path), copy.new
    for old, new in _changed_texts(task.declared.obj, task.wanted, field):
        leaves = [_at(written, path) for written in task.declared.detail for path, _ in nodes(written.value)]
        for leaf in sorted((leaf for leaf in leaves if leaf.text and leaf.text in old), key=lambda one: -len(one.text)):
            for start in (found.start() for found in re.finditer(re.escape(leaf.text), old)):
                head, tail = old[:start], old[start + len(leaf.text) :]
                pieces = [TextPart(text, text, at == 1) for at, text in enumerate((head, leaf.text, tail))]
                if (texts := carried_over(pieces, new))[::2] == [head, tail]:
                    yield leaf, _typed_like(leaf.value, texts[1])


def _changed_texts(obj: Any, wanted: Any, field: FieldChange) -> Iterator[tuple[str, str]]:
    old, new = (value_at(side, located(obj, field.path)) for side in (obj, wanted))
    for path, was in nodes([old]):
        if not isinstance(was, dict | list) and (now := value_at([new], path)) != was:
            yield str(was), str(now)


def _at(field: Field, path: Inner) -> Field:
    return replace(
        field, value=value_at(field.value, path), place=replace(field.place, path=(*field.place.path, *path))
    )


def _typed_like(old: Any, text: str) -> Any:
    if isinstance(old, bool):
        return text.lower() == "true"
    return int(text) if isinstance(old, int) and re.fullmatch(r"0|-?[1-9]\d*", text) else text


def _stated(template: Any) -> Any:
    """Returns a generator's own template without the empty parts that its schema demands."""
    if not isinstance(template, dict):
        return template
    return {key: stated for key, child in template.items() if (stated := _stated(child)) not in ("", {}, [], None)}


def _with_wildcards(git: Any) -> Any:
    files = git.get("files") if isinstance(git, dict) else None
    paths = (str(one.get("path")) for one in files or () if isinstance(one, dict) and not one.get("exclude"))
    return {"files": [{"path": re.sub(r"\{\{.*?\}\}", "*", path)} for path in paths]}

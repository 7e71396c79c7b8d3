"""Flux's last steps: it fills in `${VAR}` in what kustomize printed, then adds the common labels and annotations."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from app import yamltext
from app.engine.draft import Draft
from app.engine.expressions import TextPart, carried_over
from app.engine.places import InObject, put
from app.engine.stage import Candidate, Declared, Render, Source, Stage, Task
from app.engine.workspace import Workspace
from app.kube import ABSENT, Obj, applied, objects_in, value_at
from app.kube.pairing import paired
from app.messages import Failure, message

_SWITCH = "kustomize.toolkit.fluxcd.io/substitute"
_EXPRESSION = re.compile(r"\$\$|\$\{(#?)(\w+)((?:[^{}]|\{[^{}]*\})*)\}")  # a default may hold one more
_DEFAULT = re.compile(r":[-=?+]|=")


class Variable(NamedTuple):
    value: str | None  # None where only the cluster knows it
    place: InObject | None  # None where an edit might not count


@dataclass(frozen=True)
class Substitute(Stage):
    variables: Mapping[str, Variable]
    inline: InObject  # the map that can take a new variable
    has_unknown: bool = False  # the cluster may define further ones, so an unknown name stays a placeholder

    def render(self, workspace: Workspace, source: Source, earlier: Render, attempt: int) -> Render:
        return Render([self._filled(workspace, source, d) for d in earlier.objects], earlier.copied_secrets)

    def candidates(self, task: Task) -> Iterator[Candidate]:
        if task.declared is None:
            yield Candidate(requests=[task.passed_back(_escaped(task.wanted))])
            return
        before, values = task.earlier.objects[task.render.objects.index(task.declared)], dict[str, str]()
        is_literal = task.wanted is None or _is_off(before.obj)
        wanted = task.wanted if is_literal else self._written(before.obj, task.declared.obj, task.wanted, values)
        requests = [task.passed_back(wanted, before.identity)] if repr(wanted) != repr(before.obj) else []
        inputs = []
        for name, value in values.items():
            new = Variable(None, replace(self.inline, path=(*self.inline.path, name)))
            if (place := self.variables.get(name, new).place) is None:
                raise Failure("placeholder.variable", name=name, source=task.source)
            requests += put(Draft(task.workspace), place, value)
            inputs.append(message("input.variable", name=name, file=place))
        yield Candidate(inputs=inputs, requests=requests)

    @property
    def places(self) -> Iterable[InObject]:
        return [self.inline, *(variable.place for variable in self.variables.values() if variable.place)]

    def settings(self) -> Mapping[str, str]:
        return {"variables": ", ".join(self.variables)}

    def _filled(self, workspace: Workspace, source: Source, declared: Declared) -> Declared:
        if "$" not in declared.text or _is_off(declared.obj):
            return declared
        text = "".join(piece.rendered for piece in self._pieces(declared.text))
        try:
            ((_, obj),) = (
                found for document in workspace.printed(text, declared.file) for found in objects_in(document)
            )
        except (Failure, ValueError):
            raise Failure("render_failed.substitution", object=declared.identity, file=declared.file) from None
        return source.declare(workspace, obj, declared.file, stem=declared.stem, aliases=declared.aliases)

    def _pieces(self, text: str) -> Iterator[TextPart]:
        done = 0
        for found in _EXPRESSION.finditer(text):
            yield TextPart(text[done : found.start()], text[done : found.start()], False)
            yield TextPart(found[0], self._value(found), True)
            done = found.end()
        yield TextPart(text[done:], text[done:], False)

    def _value(self, found: re.Match[str]) -> str:
        if found[0] == "$$":
            return "$"
        counts, name, function = found.groups()
        value = self.variables.get(name, Variable(None if self.has_unknown else "", None)).value
        if value is None:
            return found[0]
        if default := _DEFAULT.match(function):
            return value or "".join(piece.rendered for piece in self._pieces(function[default.end() :]))
        return str(len(value)) if counts else _applied_function(value, function, found[0])

    def _written(self, written: Any, old: Any, new: Any, values: dict[str, str]) -> Any:
        """Returns what the stage before must render for `old` to become `new`. Fills in the variables to set."""
        if repr(old) == repr(new):
            return written
        if all(isinstance(side, dict) for side in (written, old, new)) and len(written) == len(old):
            keys = {"".join(piece.rendered for piece in self._pieces(key)): key for key in written}
            return {
                keys.get(key, _escaped(key)): self._written(written.get(keys.get(key)), old.get(key), value, values)
                for key, value in new.items()
            }
        if all(isinstance(side, list) for side in (written, old, new)) and len(written) == len(old):
            origins = {j: i for i, j in paired(old, new).items()}
            return [
                self._written(written[origins[j]], old[origins[j]], item, values) if j in origins else _escaped(item)
                for j, item in enumerate(new)
            ]
        if isinstance(written, str) and _EXPRESSION.search(written):
            return self._written_text(written, new, values)
        return _escaped(new)

    def _written_text(self, written: str, new: Any, values: dict[str, str]) -> str:
        pieces, parts = list(self._pieces(written)), []
        text = new if isinstance(new, str) else yamltext.dump([new]).removeprefix("- ").strip()
        for piece, wanted in zip(pieces, carried_over(pieces, text), strict=True):
            found = _EXPRESSION.fullmatch(piece.written) if piece.is_expression else None
            if found and found[2] and wanted != piece.rendered:
                is_plain = not found[1] and (not found[3] or _DEFAULT.match(found[3])) and "\n" not in wanted
                if piece.rendered == piece.written or not is_plain or values.setdefault(found[2], wanted) != wanted:
                    raise Failure("placeholder.variable", name=found[2], source=self.inline.identity)
            parts.append(piece.written if wanted == piece.rendered or (found and found[2]) else _escaped(wanted))
        return "".join(parts)


@dataclass(frozen=True)
class CommonMetadata(Stage):
    """Sets labels and annotations on every object, but not on the templates inside it."""

    stamps_new_objects = True

    place: InObject
    marks: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # under "labels" and "annotations"

    def render(self, workspace: Workspace, source: Source, earlier: Render, attempt: int) -> Render:
        return Render([replace(d, obj=self._marked(d.obj)) for d in earlier.objects], earlier.copied_secrets)

    def candidates(self, task: Task) -> Iterator[Candidate]:
        if task.declared is None or task.wanted is None:
            yield Candidate(requests=[task.passed_back(task.wanted)])
            return
        before = task.earlier.objects[task.render.objects.index(task.declared)]
        own = [f for f in task.fields if f.path[0] == "metadata" and value_at(self.marks, f.path[1:]) is not ABSENT]
        if others := [field for field in task.fields if field not in own]:
            yield Candidate(requests=[task.passed_back(applied(before.obj, others))])
        else:
            marks = applied({"metadata": dict(self.marks)}, own).get("metadata", {})
            where = message("input.labels", file=self.place)
            yield Candidate(inputs=[where], requests=put(Draft(task.workspace), self.place, marks))

    @property
    def places(self) -> Iterable[InObject]:
        return [self.place]

    def _marked(self, obj: Obj) -> Obj:
        marks = {part: {**(obj["metadata"].get(part) or {}), **pairs} for part, pairs in self.marks.items()}
        return obj | {"metadata": obj["metadata"] | marks}


def _is_off(obj: Obj) -> bool:
    return any(value_at(obj, ("metadata", part, _SWITCH)) == "disabled" for part in ("labels", "annotations"))


def _escaped(value: Any) -> Any:
    """Returns the value as it must be written to come through substitution unchanged."""
    if isinstance(value, dict):
        return {_escaped(key): _escaped(child) for key, child in value.items()}
    if isinstance(value, list):
        return [_escaped(item) for item in value]
    return re.sub(r"\$(?=[${])", "$$", value) if isinstance(value, str) else value


def _applied_function(value: str, function: str, expression: str) -> str:
    """Returns what one of the shell's string functions makes of the value. Another stays a placeholder."""
    cases = {"": value, "^^": value.upper(), ",,": value.lower()}
    cases |= {"^": value[:1].upper() + value[1:], ",": value[:1].lower() + value[1:]}
    if function in cases:
        return cases[function]
    if found := re.fullmatch(r":(\d+)(?::(\d+))?", function):
        return value[int(found[1]) :][: int(found[2]) if found[2] else None]
    if found := re.fullmatch(r"/([/#%]?)([^/$\\]+)/([^$\\]*)", function):
        how, old = found[1], re.escape(found[2])
        pattern = {"#": f"^{old}", "%": f"{old}$"}.get(how, old)
        return re.sub(pattern, found[3], value, count=int(how != "/"))
    if found := re.fullmatch(r"(##?|%%?)([^$\\]+)", function):
        cuts = [(value[:at], value[at:]) for at in range(len(value) + 1)]
        cuts = cuts if found[1][0] == "#" else [(tail, head) for head, tail in reversed(cuts)]
        rests = [rest for cut, rest in cuts if fnmatchcase(cut, found[2])] or [value]
        return rests[-1 if len(found[1]) == 2 else 0]
    return expression

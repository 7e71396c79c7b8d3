"""Values in a file of the repo: the whole file, or what lies at a path inside it, as a map or as YAML text."""

import json
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

from app import yamltext
from app.engine.draft import Draft
from app.engine.scope import ValuesFile
from app.engine.stages.helm.values import merged
from app.engine.workspace import Workspace, parsed
from app.kube import ABSENT, value_at
from app.messages import Failure
from app.yamltext import Path


@dataclass(frozen=True)
class Layer:
    """Raises `Failure` where the values cannot be read."""

    workspace: Workspace
    file: ValuesFile
    is_optional: bool = False

    @cached_property
    def documents(self) -> list[Any]:
        if self.workspace.is_file(self.file.path):
            return self.workspace.documents(self.file.path)
        if self.is_optional:
            return []
        raise Failure("render_failed.no_values_file", file=self.file.path)

    @cached_property
    def location(self) -> tuple[int, Path]:
        """The document that edits go to, and the path in it."""
        filled = [number for number, document in enumerate(self.documents) if document is not None]
        if not self.file.inner:
            return max(filled, default=0), ()
        steps = self.file.inner.split(".")
        if steps[0].isdecimal() and int(steps[0]) in filled:
            filled = [int(steps.pop(0))]
        paths = {number: _path_in(self.documents[number], steps) for number in filled}
        holding = [number for number in filled if value_at(self.documents[number], paths[number]) is not ABSENT]
        possible = holding or [n for n in filled if isinstance(value_at(self.documents[n], paths[n][:-1]), dict)]
        if len(possible) != 1:
            key = "render_failed.inner_path_twice" if possible else "render_failed.inner_path"
            raise Failure(key, file=self.file.path, inner=self.file.inner)
        return possible[0], paths[possible[0]]

    @cached_property
    def own(self) -> dict[str, Any]:
        """What edits start from."""
        held = self._held
        values = next(iter(parsed(held, self.file.path)), None) if isinstance(held, str) and self.file.inner else held
        if not isinstance(values or {}, dict):
            raise Failure("render_failed.not_values", file=self.file.path)
        return values or {}

    @property
    def earlier(self) -> dict[str, Any]:
        """What the documents before `own` say, in a file that holds only values."""
        documents = [] if self.file.inner else self.documents[: self.location[0]]
        return reduce(merged, (document for document in documents if isinstance(document, dict)), {})

    def content(self) -> bytes:
        """For helm, which gets a whole file as it is."""
        if not self.file.inner and self.workspace.is_file(self.file.path):
            return self.workspace.read(self.file.path)
        return self._held.encode() if isinstance(self._held, str) else as_json(self.own)

    def write(self, draft: Draft, values: dict[str, Any]) -> None:
        if not self.workspace.is_file(self.file.path):
            draft.create(self.file.path, values)
        elif isinstance(self._held, str):
            draft.edit(self.file.path, lambda text: self._embedded(text, values))
        else:
            draft.set(self.file.path, *self.location, values)

    def spans(self, paths: list[Path]) -> list[tuple[int, int]]:
        """Where those values are written. Values that are embedded as text count as one."""
        text, (last, inner) = self.workspace.text(self.file.path), self.location
        if isinstance(self._held, str):
            holds_any = any(value_at(self.own, path) is not ABSENT for path in paths)
            return yamltext.value_spans(text, last, inner) if holds_any else []
        numbers = [last] if inner else range(len(self.documents))
        held = [(n, (*inner, *path)) for n in numbers for path in paths]
        return [s for n, path in held if value_at(self.documents[n], path) for s in yamltext.value_spans(text, n, path)]

    @property
    def _held(self) -> Any:
        return value_at(self.documents, (self.location[0], *self.location[1]))

    def _embedded(self, text: str, values: dict[str, Any]) -> str:
        return yamltext.set_value(text, *self.location, yamltext.set_value(self._held, 0, (), values))


def as_json(values: Any) -> bytes:
    return json.dumps(values, ensure_ascii=False).encode()


def _path_in(data: Any, steps: list[str]) -> Path:
    """A key may itself hold dots, as in `data.values.yaml`."""
    if not steps:
        return ()
    if isinstance(data, list) and steps[0].isdecimal():
        return int(steps[0]), *_path_in(value_at(data, (int(steps[0]),)), steps[1:])
    known = (n for n in range(1, len(steps) + 1) if isinstance(data, dict) and ".".join(steps[:n]) in data)
    key = ".".join(steps[: (length := next(known, 1))])
    return key, *_path_in(value_at(data, (key,)), steps[length:])

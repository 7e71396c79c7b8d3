"""The layers of a release's values, from the chart's own to the reconciler's parameters. A later one wins."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import TYPE_CHECKING, Any, Literal

from app import yamltext
from app.engine.draft import Draft, edited_text
from app.engine.places import InObject, Place, Request, put
from app.engine.stages.helm.values import Setting, is_scalar, merged, overlaps, overriding, text_of, with_settings
from app.engine.workspace import Workspace, parsed
from app.kube import ABSENT, value_at
from app.messages import Failure
from app.yamltext import Path

if TYPE_CHECKING:
    from app.engine.stages.helm.release import Release

Values = dict[str, Any]
_STEP = re.compile(r"\[(\d{1,4})\]|((?:\\.|[^.\[\\])+)")


@dataclass(frozen=True, kw_only=True)
class Layer(ABC):
    """Its methods raise `Failure` where the values cannot be read."""

    writable: bool = True

    @abstractmethod
    def own(self, release: "Release") -> Values:
        """Returns the values that it states."""

    def over(self, release: "Release", below: Values) -> Values:
        values: Values = merged(below, self.own(release))
        return values

    def states(self, release: "Release", path: Path) -> bool:
        """Returns whether it decides the value, so that no layer below it can."""
        held: Any = self.own(release)
        for step in path:
            if not isinstance(held, dict):
                return True
            if step not in held:
                return False
            held = held[step]
        return True

    def takes(self, release: "Release", setting: Setting) -> bool:
        return self.writable

    def given(self, release: "Release", name: str) -> tuple[str, bytes | None]:
        """Returns helm's argument for it, and the content of the file `name` if that refers to one."""
        return f"--values={name}", as_json(self.own(release))

    def write(self, release: "Release", draft: Draft, settings: Sequence[Setting]) -> tuple["Layer", list[Request]]:
        """Makes the settings. Returns the layer as it then is, and what its declaration's source must do."""
        raise Failure("not_a_value.fixed", place=self)

    def _with(self, release: "Release", settings: Sequence[Setting]) -> Values:
        wanted = with_settings(release.values, settings)
        values: Values = overriding(self.own(release), release.below(self), release.values, wanted)
        return values


@dataclass(frozen=True)
class FileLayer(Layer):
    """A file in the repo, or what lies at a path inside it, as a map or as YAML text."""

    file: str
    inner: str = ""  # dotted, such as "spec.values"
    is_optional: bool = False
    is_charts_own: bool = False

    def __str__(self) -> str:
        return self.file

    def own(self, release: "Release") -> Values:
        held = self._held(release.workspace)
        return _mapping(held if self.inner or not isinstance(held, str) else [held], self.file)

    def earlier(self, workspace: Workspace) -> Values:
        """Returns what the documents before the edited one say, in a file that holds only values."""
        documents = [] if self.inner else self._documents(workspace)[: self._location(workspace)[0]]
        return reduce(merged, (document for document in documents if isinstance(document, dict)), {})

    def over(self, release: "Release", below: Values) -> Values:
        return super().over(release, merged(below, self.earlier(release.workspace)))

    def given(self, release: "Release", name: str) -> tuple[str, bytes]:
        """Returns helm's flag for this layer, and the file's content. A whole file is passed as it is."""
        held = self._held(workspace := release.workspace)
        if not self.inner and workspace.is_file(self.file):
            return f"--values={name}", workspace.read(self.file)
        return f"--values={name}", held.encode() if isinstance(held, str) else as_json(self.own(release))

    def write(self, release: "Release", draft: Draft, settings: Sequence[Setting]) -> tuple[Layer, list[Request]]:
        workspace, values = release.workspace, self._with(release, settings)
        if not workspace.is_file(self.file):
            draft.create(self.file, values)
        else:
            draft.set(self.file, *self._location(workspace), _in_its_form(self._held(workspace), values, self.file))
        return self, []

    def spans(self, release: "Release", paths: list[Path]) -> list[tuple[int, int]]:
        """Returns where those values are written. Values that are embedded as text count as one."""
        workspace = release.workspace
        text, (last, inner), documents = (
            workspace.text(self.file),
            self._location(workspace),
            self._documents(workspace),
        )
        if isinstance(self._held(workspace), str):
            holds_any = any(value_at(self.own(release), path) is not ABSENT for path in paths)
            return yamltext.value_spans(text, last, inner) if holds_any else []
        numbers = [last] if inner else range(len(documents))
        held = [(n, (*inner, *path)) for n in numbers for path in paths]
        return [
            span for n, path in held if value_at(documents[n], path) for span in yamltext.value_spans(text, n, path)
        ]

    def _documents(self, workspace: Workspace) -> list[Any]:
        if workspace.is_file(self.file):
            return workspace.documents(self.file)
        if self.is_optional:
            return []
        raise Failure("render_failed.no_values_file", file=self.file)

    def _location(self, workspace: Workspace) -> tuple[int, Path]:
        """Returns the document that edits go to, and the path in it."""
        documents = self._documents(workspace)
        filled = [number for number, document in enumerate(documents) if document is not None]
        if not self.inner:
            return max(filled, default=0), ()
        steps = self.inner.split(".")
        if steps[0].isdecimal() and int(steps[0]) in filled:
            filled = [int(steps.pop(0))]
        paths = {number: _path_in(documents[number], steps) for number in filled}
        holding = [number for number in filled if value_at(documents[number], paths[number]) is not ABSENT]
        possible = holding or [n for n in filled if isinstance(value_at(documents[n], paths[n][:-1]), dict)]
        if len(possible) != 1:
            key = "render_failed.inner_path_twice" if possible else "render_failed.inner_path"
            raise Failure(key, file=self.file, inner=self.inner)
        return possible[0], paths[possible[0]]

    def _held(self, workspace: Workspace) -> Any:
        document, path = self._location(workspace)
        return value_at(self._documents(workspace), (document, *path))


@dataclass(frozen=True)
class InlineLayer(Layer):
    """Values that a declaration holds, as a map or as YAML text. Without a place, they are an admin's extra values."""

    held: Any
    place: Place | None

    def __str__(self) -> str:
        return str(self.place)

    def own(self, release: "Release") -> Values:
        if not isinstance(self.held, str):
            return _mapping(self.held, str(self))
        return _mapping(next(iter(release.workspace.printed(self.held, str(self))), None) or {}, str(self))

    def given(self, release: "Release", name: str) -> tuple[str, bytes]:
        return f"--values={name}", self.held.encode() if isinstance(self.held, str) else as_json(self.own(release))

    def write(self, release: "Release", draft: Draft, settings: Sequence[Setting]) -> tuple[Layer, list[Request]]:
        assert self.place
        held = _in_its_form(self.held, self._with(release, settings), self.place.file)
        return replace(self, held=held), put(draft, self.place, held, is_yaml_text=isinstance(held, str))


@dataclass(frozen=True)
class PackedLayer(Layer):
    """A values file inside a chart that is kept elsewhere."""

    name: str
    is_optional: bool = False

    def __str__(self) -> str:
        return self.name

    def own(self, release: "Release") -> Values:
        if self.name not in release.chart.files and not self.is_optional:
            raise Failure("render_failed.no_values_file", file=f"{release.chart.folder}/{self.name}")
        return release.chart.data(self.name)


@dataclass(frozen=True)
class UnknownLayer(Layer):
    """Values that only the cluster has. It may state anything, so only a later layer is sure to count."""

    name: str

    def __str__(self) -> str:
        return self.name

    def own(self, release: "Release") -> Values:
        return {}

    def states(self, release: "Release", path: Path) -> bool:
        return True


@dataclass(frozen=True)
class Parameter(Layer):
    """One value, as helm's --set takes it."""

    name: str
    text: str
    place: Place | None
    flag: Literal["set", "set-string", "set-file"] = "set"
    expands_variables: bool = False  # the reconciler reads `$` in it

    def __str__(self) -> str:
        return str(self.place or self.name)

    @property
    def path(self) -> Path:
        return tuple(int(index) if index else re.sub(r"\\(.)", r"\1", key) for index, key in _STEP.findall(self.name))

    @property
    def value(self) -> Any:
        words = {"true": True, "false": False, "null": None} if self.flag == "set" else {}
        if self.flag == "set" and re.fullmatch(r"0|-?[1-9]\d{0,17}", self.text):
            return int(self.text)
        return self.text[1:-1].split(",") if self._is_list else words.get(self.text.lower(), self.text)

    def own(self, release: "Release") -> Values:
        return self.over(release, {})

    def over(self, release: "Release", below: Values) -> Values:
        values: Values = with_settings(below, [Setting(self.path, self.value)] if self.path else [])
        return values

    def states(self, release: "Release", path: Path) -> bool:
        return overlaps(self.path, path)

    def takes(self, release: "Release", setting: Setting) -> bool:
        return self.writable and overlaps(self.path, setting.path) and self._text_with(release, [setting]) is not None

    def given(self, release: "Release", name: str) -> tuple[str, bytes | None]:
        if self.flag == "set-file":
            return f"--set-file={self.name}={name}", self.text.encode()
        text = self.text if self._is_list else re.sub(r"(?<!\\),", r"\\,", self.text)
        return f"--{self.flag}={self.name}={text}", None

    def write(self, release: "Release", draft: Draft, settings: Sequence[Setting]) -> tuple[Layer, list[Request]]:
        assert self.place
        text = self._text_with(release, settings) or ""
        return replace(self, text=text), put(draft, self.place, text.replace("$", "$" * (1 + self.expands_variables)))

    @property
    def _is_list(self) -> bool:
        return self.flag != "set-file" and self.text.startswith("{") and self.text.endswith("}")

    def _text_with(self, release: "Release", settings: Sequence[Setting]) -> str | None:
        """Returns None where no text can say the new value."""
        new = value_at(with_settings(release.values, settings), self.path)
        if isinstance(new, list) and all(map(is_scalar, new)):
            return "{" + ",".join(map(text_of, new)) + "}"
        return text_of(new) if is_scalar(new) else None


def place_of(layer: Layer) -> InObject | None:
    """Returns the field of another source's object that holds the layer, if one does."""
    place = layer.place if isinstance(layer, InlineLayer | Parameter) else None
    return place if isinstance(place, InObject) else None


def as_json(values: Any) -> bytes:
    return json.dumps(values, ensure_ascii=False, sort_keys=True).encode()


def _mapping(held: Any, file: str) -> Values:
    values = next(iter(parsed(held, file)), None) if isinstance(held, str) else held
    if not isinstance(values or {}, dict):
        raise Failure("render_failed.not_values", file=file)
    return values or {}


def _in_its_form(held: Any, values: Values, file: str) -> Any:
    if not isinstance(held, str):
        return values
    return edited_text(held, lambda text: yamltext.set_value(text, 0, (), values), file)


def _path_in(data: Any, steps: list[str]) -> Path:
    """Returns the path that dotted steps mean in this data. A key may itself hold dots, as in `data.values.yaml`."""
    if not steps:
        return ()
    if isinstance(data, list) and steps[0].isdecimal():
        return int(steps[0]), *_path_in(value_at(data, (int(steps[0]),)), steps[1:])
    known = (n for n in range(1, len(steps) + 1) if isinstance(data, dict) and ".".join(steps[:n]) in data)
    key = ".".join(steps[: (length := next(known, 1))])
    return key, *_path_in(value_at(data, (key,)), steps[length:])

"""Values that a chart reads from files of its own, as in `.Files.Get (printf "tags/%s" .Values.env) | fromYaml`.

Every environment has the same chart, so such a file is edited only where a value of this environment alone picks it.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from app.engine.cache import TransientError
from app.engine.draft import Draft
from app.engine.stage import Candidate, Declared, Task
from app.engine.stages.helm import loading, secrets, writing
from app.engine.stages.helm.guesses.clues import Clues, Guess
from app.engine.stages.helm.guesses.ranking import ranked
from app.engine.stages.helm.layers import FileLayer, as_json
from app.engine.stages.helm.outline import templates_of
from app.engine.stages.helm.release import Release
from app.engine.stages.helm.values import Setting, is_scalar, with_settings
from app.engine.workspace import joined
from app.kube import nodes, value_at
from app.messages import Failure
from app.yamltext import Path

MAX_GUESSES = 4  # each costs a render
_PARSES = re.compile(r"\bfrom(Yaml|Json)\b")
_OTHER_NAME = "elsewhere"
_MARKERS = {str: "markerforyeke", int: 918273}  # helm would print a larger number as 1e+06


@dataclass(frozen=True)
class DataFiles:
    """The data files of one release. A guess's settings each start with the path of a file in the chart."""

    release: Release

    def guesses(self, task: Task, declared: Declared) -> list[Guess]:
        if not task.wanted or not self._data:
            return []
        found = ranked(Clues(self._data, (), {}, frozenset(), (), declared.obj, task.wanted, task.fields))
        found = [guess for guess in found if all(map(self._replaces, _settings(guess)))]
        # Other environments often have the same value, in a file whose path fits less.
        found.sort(key=lambda guess: -min(len(self._names_in(str(path[0]))) for path, _ in _settings(guess)))
        return found[:MAX_GUESSES]

    def tried(self, guess: Guess) -> Release:
        """Returns the release with the settings' effect, even where they cannot be written, as under an anchor."""
        data = with_settings(self._data, _settings(guess))
        return self._with({str(path[0]): as_json(data[path[0]]) for path, _ in _settings(guess)})

    def written(self, guess: Guess) -> Candidate:
        """Returns the edit. Raises `Failure` if it cannot be written."""
        draft, inputs = Draft(self.release.workspace), []
        for path, new in _settings(guess):
            file = self._files[str(path[0])]
            inputs.append(writing.words_for(file, path[1:], value_at(self._data, path), new))
            draft.set(file, 0, path[1:], new)
        return Candidate(draft.edits, inputs)

    def is_its_own(self, guess: Guess) -> bool:
        """Returns whether a value of this environment alone picks each file. A name in its path may be chance."""
        paths = (path for path, _ in _settings(guess))
        return all(any(self._is_picked_by(name, path) for name in self._names_in(str(path[0]))) for path in paths)

    def _is_picked_by(self, name: str, path: Path) -> bool:
        """Renders with another name, in the values and in copies of the files, and looks for the copy's value."""
        pattern = re.compile(rf"(?<![^-_./]){re.escape(name)}(?![^-_./])")
        marker = _MARKERS[type(value_at(self._data, path))]
        files = {file: content for file, content in self.release.chart.files.items() if file in self._files}
        files[str(path[0])] = as_json(with_settings(self._data, [Setting(path, marker)])[path[0]])
        copies = {pattern.sub(_OTHER_NAME, file): content for file, content in files.items() if pattern.search(file)}
        renamed = [(Setting(value, _OTHER_NAME),) for value in self._own_values[name]]
        try:
            return str(marker) in writing.on_top(self._with(copies), renamed).output()
        except TransientError:
            raise
        except Failure:
            return False

    @cached_property
    def _data(self) -> dict[str, Any]:
        """What the files hold that have one of this environment's own values in their path."""
        release, data = self.release, dict[str, Any]()
        if not isinstance(release.stage.chart, str) or not release.stage.files_are_writable:
            return {}
        if not any(".Files" in text and _PARSES.search(text) for text in templates_of(release).texts.values()):
            return {}
        uses = Counter(self._files.values())
        for file, real in self._files.items():
            if uses[real] == 1 and real == joined(self._folder, file) and self._names_in(file):  # no link to or from it
                with suppress(Failure):
                    documents = release.workspace.documents(real)
                    data |= {file: documents[0]} if len(documents) == 1 and isinstance(documents[0], dict) else {}
        return secrets.without_secret_files(release, data)

    @cached_property
    def _files(self) -> dict[str, str]:
        """The real path of each file of the chart that is neither a template nor one of the release's values files."""
        workspace = self.release.workspace
        needed, used = loading.files_of(workspace, self._folder, only_needed=True), self._values_files
        files = loading.files_of(workspace, self._folder)
        return {file: real for file, real in files.items() if file not in needed and real not in used}

    @cached_property
    def _own_values(self) -> dict[str, list[Path]]:
        """The paths of the texts that no other environment has in the same place, by text."""
        others, found = list(self._other_environments()), dict[str, list[Path]]()
        for path, value in nodes(self.release.values):
            is_named = all(isinstance(step, str) for step in path)  # a position in a list means nothing in another
            if is_named and isinstance(value, str) and all(value_at(other, path) != value for other in others):
                found.setdefault(value, []).append(path)
        return found

    def _other_environments(self) -> Iterator[Any]:
        """Yields the chart's defaults, and the values files around it and around the release's own.

        Nothing need declare those environments, so the prover may not know of them.
        """
        workspace = self.release.workspace
        files = set(loading.values_files_beside(workspace, self._folder))
        for own in map(PurePosixPath, {joined(self._folder, "values.yaml"), *self._values_files}):
            for seen in map(PurePosixPath, workspace.files_under(str(own.parent.parent))):
                is_namesake = seen.name == own.name and seen.parent.parent == own.parent.parent
                is_like = is_namesake and own.parent != PurePosixPath(self._folder)
                if seen.suffix in (".yaml", ".yml", ".json") and (seen.parent == own.parent or is_like):
                    files.add(str(seen))
        yield self.release.chart.defaults
        for file in sorted(file for file in files if workspace.resolve(file) not in self._values_files):
            with suppress(Failure):
                yield from workspace.documents(file)

    @cached_property
    def _values_files(self) -> set[str]:
        layers = (one for one in self.release.stage.layers if isinstance(one, FileLayer) and not one.is_charts_own)
        return set(filter(None, (self.release.workspace.resolve(layer.file) for layer in layers)))

    @property
    def _folder(self) -> str:
        return str(self.release.stage.chart)

    def _names_in(self, file: str) -> list[str]:
        """Returns this environment's own values among a path's steps, and among the parts of "tags-prod.yaml"."""
        path = PurePosixPath(file)
        return sorted(self._own_values.keys() & {*path.parts, path.stem, *re.split(r"[-_.]", path.stem)} - {""})

    def _replaces(self, setting: Setting) -> bool:
        return type(value_at(self._data, setting.path)) in _MARKERS and is_scalar(setting.value)

    def _with(self, files: dict[str, bytes]) -> Release:
        edits = {joined(self._folder, file): content for file, content in files.items()}
        return replace(self.release, workspace=self.release.workspace.edited(edits))


def _settings(guess: Guess) -> list[Setting]:
    return [setting for part in guess.parts for setting in part]

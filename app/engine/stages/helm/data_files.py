"""Values that a chart reads from files of its own, as in `.Files.Get (printf "tags/%s" .Values.env) | fromYaml`.

Such a file is edited only where it belongs to one release, and only by changing a value that it has.
"""

import re
from contextlib import suppress
from dataclasses import replace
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
from app.engine.stages.helm.values import is_scalar, text_of, with_settings
from app.kube import nodes, value_at
from app.messages import Failure

MAX_GUESSES = 4  # each costs a render
_PARSES = re.compile(r"\bfrom(Yaml|Json)\b")


def guesses(task: Task, declared: Declared, release: Release) -> list[Guess]:
    """Returns guesses whose settings each start with the path of a file in the repo."""
    if not task.wanted or not (data := _data(release)):
        return []
    found = ranked(Clues(data, (), {}, frozenset(), (), declared.obj, task.wanted, task.fields))
    return [guess for guess in found if _only_replaces(data, guess)][:MAX_GUESSES]


def tried(release: Release, guess: Guess) -> Release:
    """Returns the release with the settings' effect, even where they cannot be written, as under an anchor."""
    settings = [setting for part in guess.parts for setting in part]
    data = with_settings({file: release.workspace.documents(str(file))[0] for (file, *_), _ in settings}, settings)
    return replace(release, workspace=release.workspace.edited({file: as_json(held) for file, held in data.items()}))


def written(release: Release, guess: Guess) -> Candidate:
    """Returns the edit. Raises `Failure` if it cannot be written."""
    draft, inputs = Draft(release.workspace), []
    for (file, *path), new in (setting for part in guess.parts for setting in part):
        old = value_at(draft.documents(str(file)), (0, *path))
        inputs.append(writing.words_for(str(file), tuple(path), old, new))
        draft.set(str(file), 0, tuple(path), new)
    return Candidate(draft.edits, inputs)


def changes_another_environment(release: Release, edited: Release) -> bool:
    """Returns whether the edit shows in a render with another of the values files that lie beside the chart.

    Nothing need declare those environments, so the prover may not know of them.
    """
    workspace, stage = release.workspace, release.stage
    files = [layer for layer in stage.layers if isinstance(layer, FileLayer)]
    used = {workspace.resolve(layer.file) for layer in files}
    common = files if not files or files[-1].is_charts_own else files[:-1]
    for file in loading.values_files_beside(workspace, str(stage.chart)):
        if workspace.resolve(file) not in used:
            other = replace(stage, layers=(*common, FileLayer(file)))
            if _output(replace(release, stage=other)) != _output(replace(edited, stage=other)):
                return True
    return False


def _output(release: Release) -> str | None:
    try:
        return release.output()
    except TransientError:
        raise
    except Failure:  # not every values file is deployed alone
        return None


def _data(release: Release) -> dict[str, Any]:
    """Returns what the release's own data files hold, by their paths in the repo. The likeliest comes first."""
    chart, texts = release.stage.chart, templates_of(release).texts.values()
    if not isinstance(chart, str) or not release.stage.follows_its_files:
        return {}
    if not any(".Files" in text and _PARSES.search(text) for text in texts):
        return {}
    workspace, names, data = release.workspace, _own_names(release), {}
    needed = loading.files_of(workspace, chart, only_needed=True)
    layers = {workspace.resolve(layer.file) for layer in release.stage.layers if isinstance(layer, FileLayer)}
    files = loading.files_of(workspace, chart)
    fit = {name: len(names & _names_in(name)) for name in files.keys() - needed.keys()}
    for name in sorted(fit, key=lambda name: (-fit[name], name)):
        if fit[name] and (real := files[name]) not in layers:
            with suppress(Failure):
                documents = workspace.documents(real)
                if len(documents) == 1 and isinstance(documents[0], dict):
                    data[real] = documents[0]
    return secrets.feeding_none(release, data)


def _own_names(release: Release) -> set[str]:
    """Returns the texts by which a template could pick a file for this release and not for every other."""
    stated = (layer for layer in release.stage.layers if not (isinstance(layer, FileLayer) and layer.is_charts_own))
    values = (value for layer in stated for _, value in nodes(layer.own(release)))
    return {release.name, release.namespace, *(text_of(value) for value in values if is_scalar(value))}


def _names_in(file: str) -> set[str]:
    """Returns the folders and the name of a file, whole and in the parts that "tags-prod.yaml" has."""
    path = PurePosixPath(file)
    return {*path.parts, path.stem, *re.split(r"[-_.]", path.stem)}


def _only_replaces(data: dict[str, Any], guess: Guess) -> bool:
    settings = (setting for part in guess.parts for setting in part)
    return all(is_scalar(value_at(data, path)) and is_scalar(new) for path, new in settings)

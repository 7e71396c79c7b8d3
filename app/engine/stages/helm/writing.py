"""Turns a guess into an edit of the release's last values file, with the words for the card."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from app.engine.draft import Draft
from app.engine.layout import Candidate, Source
from app.engine.stages.helm import secrets
from app.engine.stages.helm.discovery import other_values_files
from app.engine.stages.helm.guesses.clues import Part
from app.engine.stages.helm.release import Release
from app.engine.stages.helm.values import Setting, is_scalar, overlaps, overriding, text_of, with_settings
from app.engine.workspace import Workspace
from app.kube import ABSENT, show_path, value_at
from app.messages import Failure, Message, message
from app.yamltext import Path

_LONGEST_SHOWN = 80


def candidate(source: Source, parts: Sequence[Part], workspace: Workspace) -> Candidate:
    """Raises `Failure` where the settings may not, or cannot, be written."""
    release, draft = Release(workspace, source), Draft(workspace)
    settings = [setting for part in parts for setting in part]
    for setting in settings:
        _check(release, setting)
    layer = release.layers[-1]
    layer.write(draft, overriding(layer.own, release.below, release.values, with_settings(release.values, settings)))
    hidden = secrets.to_hide(release, release.render())
    inputs = [words for setting in settings for words in _words(release, setting, hidden)]
    return Candidate(draft.edits, inputs, _cautions(release), [partial(candidate, source, [part]) for part in parts])


def on_top(release: Release, parts: Sequence[Part]) -> dict[str, Any]:
    """A layer that has the settings' effect without an edit."""
    wanted = with_settings(release.values, (setting for part in parts for setting in part))
    layer: dict[str, Any] = overriding({}, release.values, release.values, wanted)
    return layer


def _check(release: Release, setting: Setting) -> None:
    name, written = show_path(setting.path), _up_to_a_list(setting.path)
    if not release.layers:
        raise Failure("not_a_value.no_file", value=name, source=release.source)
    if value_at(dict(release.source.settings.extra_values), written) is not ABSENT:
        raise Failure("not_a_value.extra", value=name, source=release.source)
    is_copied = value_at(release.layers[-1].own, written) is ABSENT
    if any(overlaps(written if is_copied else setting.path, path) for path in secrets.feeding_now(release)):
        raise Failure("secret.value", value=name, file=release.layers[-1].file.path)


def _cautions(release: Release) -> list[Message]:
    others = [] if release.source.settings.values else other_values_files(release.workspace, release.source)
    file = release.layers[-1].file.path
    return [message("unstated_values", file=file, others=", ".join(others[:5]))] if others else []


def _up_to_a_list(path: Path) -> Path:
    return next((path[:at] for at, step in enumerate(path) if isinstance(step, int)), path)


def _words(release: Release, setting: Setting, hidden: list[Path]) -> Iterator[Message]:
    about = {"value": show_path(setting.path), "file": release.layers[-1].file.path}
    old, new = (_shown(value) for value in (value_at(release.values, setting.path), setting.value))
    if setting.value is ABSENT:
        yield message("input.value_removed", **about)
    elif not new or any(overlaps(setting.path, path) for path in hidden):
        yield message("input.value", **about)
    elif old:
        yield message("input.value_changed", **about, old=old, new=new)
    else:
        yield message("input.value_set", **about, new=new)


def _shown(value: Any) -> str:
    """Empty for what the diff shows better."""
    text = (text_of(value) or json.dumps(value)) if is_scalar(value) else ""
    return text if len(text) <= _LONGEST_SHOWN and "\n" not in text else ""

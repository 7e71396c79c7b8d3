"""Turns a guess into an edit of a release's values: which layer takes each setting, and the words for the card."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from app.engine.draft import Draft
from app.engine.places import InFile
from app.engine.stage import Candidate
from app.engine.stages.helm import secrets
from app.engine.stages.helm.guesses.clues import Part, words
from app.engine.stages.helm.layers import FileLayer, InlineLayer, Layer, Parameter, place_of
from app.engine.stages.helm.release import Release
from app.engine.stages.helm.values import Setting, is_scalar, overlaps, overriding, text_of, with_settings
from app.engine.workspace import Workspace
from app.kube import ABSENT, located, show_path, value_at
from app.messages import Failure, Message, message
from app.yamltext import Path

_LONGEST_SHOWN = 80


@dataclass(frozen=True)
class Writer:
    """Its methods raise `Failure` where the settings may not, or cannot, be written."""

    release: Release
    is_shared: Callable[[str], bool]  # whether another deployment uses the file

    def choices(self, parts: Sequence[Part]) -> int:
        """Returns in how many ways the settings can be placed."""
        return max(len(self._layers_for(setting)) for part in parts for setting in part)

    def written(self, parts: Sequence[Part], choice: int = 0) -> tuple[Candidate, Release]:
        """Returns the edit, and the release as it would then be."""
        release, draft = self.release, Draft(self.release.workspace)
        by_layer: dict[int, list[Setting]] = {}
        for setting in (setting for part in parts for setting in part):
            at = self._layers_for(setting)[: choice + 1][-1]
            _check_no_secret(release, release.stage.layers[at], setting)
            by_layer.setdefault(at, []).append(setting)
        layers, requests, inputs, notes = list(release.stage.layers), [], [], []
        hidden = secrets.to_hide(release, release.render())
        for at, settings in by_layer.items():
            inputs += [_words(release, layers[at], setting, hidden) for setting in settings]
            notes += [note for setting in settings for note in _pins(release, layers[at], setting)]
            layers[at], needed = layers[at].write(release, draft, settings)
            requests += needed
        stage = replace(release.stage, layers=tuple(layers))
        alone = [partial(self._on, part, choice) for part in parts] if stage == release.stage else []
        edited = Release(release.workspace.edited(draft.edits), release.source, stage)
        return Candidate(draft.edits, inputs, notes, parts=alone, requests=requests), edited

    def _on(self, part: Part, choice: int, workspace: Workspace) -> Candidate:
        return replace(self, release=replace(self.release, workspace=workspace)).written([part], choice)[0]

    def _layers_for(self, setting: Setting) -> list[int]:
        """Returns the layers that could make the setting count, best first.

        That is the one that decides the value now, if it serves this deployment alone. Otherwise it is a later one
        that does. A chart's own values are edited only where the release has no others.
        """
        release, layers = self.release, self.release.stage.layers
        deciding = max((at for at, layer in enumerate(layers) if layer.states(release, setting.path)), default=-1)
        able = [at for at, layer in enumerate(layers) if at >= deciding and layer.takes(release, setting)]
        able = [at for at in able if at == deciding or not _is_out_of_reach(layers[at])]
        if any(not _is_charts_own(layers[at]) and not _is_blank(layers[at]) for at in able):
            able = [at for at in able if not _is_charts_own(layers[at])]
        if not able:
            raise Failure.of(_why_not(release, layers[deciding] if deciding >= 0 else None, setting))

        def rank(at: int) -> tuple[object, ...]:
            layer, depth = layers[at], len(located(layers[at].own(release), setting.path))
            return self._is_foreign(layer), at != deciding, _is_blank(layer), -depth, not _is_file(layer), -at

        return sorted(able, key=rank)

    def _is_foreign(self, layer: Layer) -> bool:
        place = layer.place if isinstance(layer, InlineLayer | Parameter) else None
        file = layer.file if isinstance(layer, FileLayer) else place.file if isinstance(place, InFile) else None
        real = file and self.release.workspace.resolve(file)
        return not self.release.workspace.in_scope(real) or self.is_shared(real) if real else _is_out_of_reach(layer)


def on_top(release: Release, parts: Sequence[Part]) -> Release:
    """Returns the release with a last layer that has the settings' effect, without an edit."""
    wanted = with_settings(release.values, (setting for part in parts for setting in part))
    values: dict[str, Any] = overriding({}, release.values, release.values, wanted)
    paths = [setting.path for part in parts for setting in part]
    kept = (
        k for k in release.stage.layers if not (isinstance(k, Parameter) and any(overlaps(k.path, p) for p in paths))
    )
    return replace(release, stage=replace(release.stage, layers=(*kept, InlineLayer(values, None))))


def _is_charts_own(layer: Layer) -> bool:
    return isinstance(layer, FileLayer) and layer.is_charts_own


def _is_file(layer: Layer) -> bool:
    return isinstance(layer, FileLayer)


def _is_blank(layer: Layer) -> bool:
    """Returns whether it is a place for values that the declaration does not use yet."""
    return isinstance(layer, InlineLayer) and not layer.held


def _is_out_of_reach(layer: Layer) -> bool:
    place = place_of(layer)
    return place is not None and not place.in_scope


def _why_not(release: Release, deciding: Layer | None, setting: Setting) -> Message:
    about = {"value": show_path(setting.path), "source": release.source}
    if isinstance(deciding, InlineLayer) and deciding.place is None:
        return message("not_a_value.extra", **about)
    if outside := next((place for place in release.stage.places if not place.in_scope), None):
        return message("overridden_above.declaration", place=outside, file=outside.file)
    if deciding is None:
        return message("not_a_value.no_file", **about)
    return message("not_a_value.fixed", **about, place=deciding)


def _check_no_secret(release: Release, layer: Layer, setting: Setting) -> None:
    """Raises `Failure` if the edit would write a value that feeds a Secret.

    A list is copied whole into a layer that does not have it yet.
    """
    written = _up_to_a_list(setting.path)
    is_copied = value_at(layer.own(release), written) is ABSENT
    if any(overlaps(written if is_copied else setting.path, path) for path in secrets.feeding_now(release)):
        raise Failure("secret.value", value=show_path(setting.path), file=layer)


def _pins(release: Release, layer: Layer, setting: Setting) -> Iterator[Message]:
    """Yields a warning where the layer starts to state an image's version, which releases move somewhere else."""
    names = [words(str(step)) for step in setting.path]
    is_version = bool(names[-1] & {"tag", "digest"}) or (
        bool(names[-1] & {"image", "version"}) and "image" in names[-2:][0] | names[-1]
    )
    if is_version and is_scalar(setting.value) and setting.value and not value_at(layer.own(release), setting.path):
        lower = [one for one in release.stage.layers if value_at(one.own(release), setting.path)]
        about = {"value": show_path(setting.path), "source": release.source}
        yield message("pins_value.file", **about, file=lower[-1]) if lower else message("pins_value.chart", **about)


def _up_to_a_list(path: Path) -> Path:
    return next((path[:at] for at, step in enumerate(path) if isinstance(step, int)), path)


def _words(release: Release, layer: Layer, setting: Setting, hidden: list[Path]) -> Message:
    is_hidden = any(overlaps(setting.path, path) for path in hidden)
    return words_for(str(layer), setting.path, value_at(release.values, setting.path), setting.value, is_hidden)


def words_for(file: str, path: Path, old: Any, new: Any, is_hidden: bool = False) -> Message:
    """Returns what the card says of one value's change."""
    about = {"value": show_path(path), "file": file}
    if new is ABSENT:
        return message("input.value_removed", **about)
    if is_hidden or not _shown(new):
        return message("input.value", **about)
    if _shown(old):
        return message("input.value_changed", **about, old=_shown(old), new=_shown(new))
    return message("input.value_set", **about, new=_shown(new))


def _shown(value: Any) -> str:
    """Returns nothing for what the diff shows better."""
    text = (text_of(value) or json.dumps(value)) if is_scalar(value) else ""
    return text if len(text) <= _LONGEST_SHOWN and "\n" not in text else ""

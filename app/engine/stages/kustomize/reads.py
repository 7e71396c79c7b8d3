"""What one kustomization has kustomize read. Nothing is built until every such path is known to lie in the repo."""

import contextlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from app.engine.stages.kustomize.kustomization import (
    GENERATORS,
    PLUGIN_FIELDS,
    Kustomization,
    files_in,
    is_inline,
    is_remote,
)
from app.engine.stages.kustomize.spot import Spot
from app.engine.workspace import Workspace, is_under, joined
from app.messages import Failure, Message, message

_GENERATOR_FILES = ("files.*", "envs.*", "env")
_FILES = (
    "crds.*", "configurations.*", "openapi.path", "patches.*.path", "patchesJson6902.*.path",
    "patchesStrategicMerge.*", "replacements.*.path",
    *(f"{generator}.*.{part}" for generator in GENERATORS for part in _GENERATOR_FILES),
)  # fmt: skip
_PLUGIN_FILES = ("path", "paths.*", "targetFilePath", "replacements.*.path", *_GENERATOR_FILES)
# With one of these, a folder of plugin configurations could turn a path into one that was never checked.
_REWRITING = ("patches", "patchesJson6902", "patchesStrategicMerge", "replacements", "components", *PLUGIN_FIELDS)
_WORD_OR_COMMENT = re.compile(r"#.*|[\w./-]+")


@dataclass
class Reads:
    folder: str
    file: str
    is_readable: bool = False
    is_component: bool = False
    renames: tuple[str, str, str] = ("", "", "")  # its namespace, name prefix and name suffix
    rewrites_late: bool = False  # whether something that could change a namespace runs after that is set
    inflates: bool = False  # whether it names a chart
    files: dict[str, str] = field(default_factory=dict)  # as named -> real
    manifests: list[str] = field(default_factory=list)  # the real files among its resources
    folders: dict[str, str] = field(default_factory=dict)  # of other kustomizations; as named -> real
    remote: list[str] = field(default_factory=list)
    problems: list[Message] = field(default_factory=list)

    @property
    def beyond_its_folder(self) -> list[str]:
        return [real for real in self.files.values() if not is_under(real, self.folder)]


def reads_of(workspace: Workspace, folder: str) -> Reads:
    """Returns what the folder's kustomization reads. It is shared, so never changed."""
    return workspace.remembered(("reads", workspace.scope.addresses, folder), partial(_reads_of, folder=folder))


def _reads_of(workspace: Workspace, folder: str) -> Reads:
    own = files_in(workspace, folder)
    reads = Reads(folder, own[0] if own else folder, files={path: workspace.resolve(path) or path for path in own})
    try:
        kustomization = Kustomization.read(workspace, folder)
        _PathCollector(kustomization, reads).read()
        if options := kustomization.options:
            _PathCollector(options, reads).read_paths()
    except Failure as failure:
        reads.problems.append(failure.message)
    if own and not reads.is_readable:
        reads.folders = dict(_folders_mentioned(workspace, reads))
    return reads


def _folders_mentioned(workspace: Workspace, reads: Reads) -> Iterator[tuple[str, str]]:
    """Yields the folders that an unreadable kustomization seems to name.

    Without them, a typing mistake in an overlay would make its base seem deployed as it stands, or shared with nobody.
    """
    blank = Kustomization(workspace, reads.folder, Spot(reads.file, {}))
    with contextlib.suppress(Failure):
        text = workspace.read(reads.file).replace(b"\0", b"").decode(errors="replace")
        for word in dict.fromkeys(_WORD_OR_COMMENT.findall(text)):
            if (folder := blank.folder_at(word)) and not is_under(reads.folder, folder):
                yield joined(reads.folder, word), folder


def closure(read: Callable[[str], Reads], folder: str) -> dict[str, Reads]:
    """Returns the kustomization and all that it includes."""
    found, waiting = {}, [folder]
    while waiting:
        if (next_folder := waiting.pop()) not in found:
            found[next_folder] = reads = read(next_folder)
            waiting += reads.folders.values()
    return found


def _spots_at(spot: Spot, pattern: str) -> list[Spot]:
    spots = [spot]
    for step in pattern.split("."):
        spots = [child for parent in spots for child in (parent if step == "*" else parent.fields(step))]
    return [found for found in spots if found.text]


@dataclass
class _PathCollector:
    kustomization: Kustomization
    reads: Reads

    def read(self) -> None:
        spot = self.kustomization.spot
        self.reads.is_readable = True
        self.reads.is_component = self.kustomization.is_component
        self.reads.renames = spot.field("namespace").text, spot.field("namePrefix").text, spot.field("nameSuffix").text
        self.reads.rewrites_late = any(spot.field(name) for name in ("patchesJson6902", "replacements", "transformers"))
        self.reads.inflates = bool(self.kustomization.charts or spot.field("helmChartInflationGenerator"))
        self.read_paths()

    def read_paths(self) -> None:
        spot = self.kustomization.spot
        for reference in self._at(spot, "resources.*", "bases.*", "components.*"):
            if real := self._include(reference):
                self.reads.manifests.append(real)
        for reference in self._at(spot, *_FILES):
            self._file(reference)
        if spot.field("helmChartInflationGenerator"):
            self._problem("render_failed.plugin", plugin="helmChartInflationGenerator")
        for name in PLUGIN_FIELDS:
            self._plugins(_spots_at(spot, f"{name}.*"))

    def _at(self, spot: Spot, *patterns: str) -> Iterator[str]:
        for pattern in patterns:
            for found in _spots_at(spot, pattern):
                yield found.text.split("=", 1)[-1] if pattern.endswith("files.*") else found.text

    def _include(self, reference: str) -> str | None:
        if not (folder := self.kustomization.folder_at(reference)):
            return self._file(reference)
        self.reads.folders[joined(self.reads.folder, reference)] = folder
        return None

    def _file(self, reference: str) -> str | None:
        real = self.kustomization.real(reference)
        if is_remote(reference) and "file://" not in reference.lower():
            self.reads.remote.append(reference)
        elif real is None:
            self._problem("render_failed.outside_repo", path="…" if is_inline(reference) else reference)
        elif not is_inline(reference):
            self.reads.files[joined(self.reads.folder, reference)] = real
            if real not in self.kustomization.workspace.tree.blobs:
                self._problem("render_failed.not_there", path=reference)
            return real
        return None

    def _plugins(self, references: list[Spot]) -> None:
        for reference in references:
            self._include(reference.text)
            self._check_legible(self.kustomization, reference, ())
        for plugin in self.kustomization.plugins([r for r in references if not self.kustomization.only_inflates(r)]):
            if plugin["apiVersion"].text != "builtin" or "Helm" in plugin["kind"].text:
                self._problem("render_failed.plugin", plugin=plugin["kind"].text)
            for path in self._at(plugin, *_PLUGIN_FILES):
                self._file(path)

    def _check_legible(self, holder: Kustomization, reference: Spot, within: tuple[str, ...]) -> None:
        """Notes a problem unless a plugin's configuration can be read.

        A plugin's configuration names files too, so it must be known before the build.
        """
        folder = holder.folder_at(reference.text)
        if folder is None and not holder.text_at(reference, reference).value and not self._is_blank(holder, reference):
            self._problem("render_failed.plugin_unread")
        elif folder is not None and folder not in within:
            inner = Kustomization.read(holder.workspace, folder)
            if any(inner.spot.field(name) for name in (*_REWRITING, "vars")):
                self._problem("render_failed.plugin_unread")
            for resource in self._listed(inner):
                self._check_legible(inner, resource, (*within, folder))

    def _listed(self, kustomization: Kustomization) -> list[Spot]:
        return [*_spots_at(kustomization.spot, "resources.*"), *_spots_at(kustomization.spot, "bases.*")]

    def _is_blank(self, holder: Kustomization, reference: Spot) -> bool:
        real = None if is_inline(reference.text) else holder.real(reference.text)
        return real is not None and (real not in holder.workspace.tree.blobs or not holder.workspace.documents(real))

    def _problem(self, key: str, **params: str) -> None:
        self.reads.problems.append(message(key, file=self.reads.file, **params))

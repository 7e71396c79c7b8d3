"""What kustomize is pointed at, and the files that exist only for one build.

A reconciler changes the kustomization before it builds, or writes one. A chart's objects come from the stage before.
These are laid over the repo as files, so that all else in this package can treat them like any other input.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from app.engine import mounts
from app.engine.places import Place
from app.engine.stage import Declared
from app.engine.workspace import KUSTOMIZATION_NAMES, Workspace, folder_of, is_under, joined
from app.kube import Obj

OPTIONS_FILE, CHARTS_FILE = ".yeke-options.yaml", ".yeke-charts.yaml"
FROM_A_CHART = "internal.config.kubernetes.io/helm-generated"  # kustomize leaves such an object's namespace to helm
SORTS_IMAGES = "sortsImages"  # among the options: `kustomize edit set image` leaves all entries sorted by name
_IGNORED_BY_FLUX = """
    .git/ .github/ .circleci/ .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml
    codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml
"""


class Parent(NamedTuple):
    folder: str
    included: tuple[str, ...]  # the real paths by which it leads into the scope


@dataclass(frozen=True)
class Root:
    folder: str | None  # None where a parent lists manifests of the scope one by one
    parents: tuple[Parent, ...] = ()  # the kustomizations above the scope that include it, the nearest first

    @property
    def top(self) -> str:
        return self.parents[-1].folder if self.parents else self.folder or "."


@dataclass(frozen=True)
class Options:
    """What a declaration adds to the kustomization."""

    settings: Mapping[str, Any] = field(default_factory=dict)  # in a kustomization's own form
    places: Mapping[str, Place] = field(default_factory=dict)  # of the settings that may be edited or added
    written: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # lists that the declaration spells otherwise


@dataclass(frozen=True)
class FolderListing:
    """The kustomization that Flux writes for a folder that has none."""

    ignore: str = ""  # patterns, as in .sourceignore
    within: str = ""  # only what lies in this folder counts

    def resources(self, workspace: Workspace, folder: str) -> list[str]:
        """Returns every YAML file below the folder, and in place of its files each folder with a kustomization."""
        files = [path for path in workspace.files_under(folder) if is_under(path, self.within)]
        built = {folder_of(path) for path in files if path.rpartition("/")[2] in KUSTOMIZATION_NAMES}
        is_ignored = _ignoring(workspace, self.ignore, [*_parents(folder), *map(folder_of, files)])
        found = (
            next((above for above in _parents(folder_of(path)) if above in built), path)
            for path in files
            if (path.endswith((".yaml", ".yml")) or path.endswith("/Kustomization")) and not is_ignored(path)
        )
        return list(dict.fromkeys(found))


def is_virtual(file: str) -> bool:
    return file.endswith((OPTIONS_FILE, CHARTS_FILE))


def with_options(own: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a kustomization as Argo CD and Flux leave it: lists grow, and namesakes and texts are replaced."""
    merged = dict(own)
    for name, value in options.items():
        held = merged.get(name)
        if isinstance(value, list) and isinstance(held, list):
            value = [*(entry for entry in held if not is_replaced(name, entry, options)), *value]
        merged[name] = held | value if isinstance(value, dict) and isinstance(held, dict) else value
    if merged.pop(SORTS_IMAGES, False) and isinstance(images := merged.get("images"), list):
        merged["images"] = sorted(images, key=lambda entry: str(entry.get("name")) if isinstance(entry, dict) else "")
    return merged


def is_replaced(setting: str, own: Any, options: Mapping[str, Any]) -> bool:
    """Returns whether the options take the place of one of the kustomization's own values or entries."""
    if setting in ("images", "replicas") and isinstance(own, dict):
        return any(
            isinstance(entry, dict) and entry.get("name") == own.get("name") for entry in options.get(setting, ())
        )
    return setting in ("namespace", "namePrefix", "nameSuffix") and setting in options


def handed_over(objects: Sequence[Declared]) -> bytes:
    """Returns a chart's objects as a file, one document on each line."""
    return "".join(f"---\n{json.dumps(marked(declared.obj), ensure_ascii=False)}\n" for declared in objects).encode()


def marked(obj: Obj) -> Obj:
    annotations = obj["metadata"].get("annotations") or {}
    return obj | {"metadata": obj["metadata"] | {"annotations": annotations | {FROM_A_CHART: "true"}}}


def unmarked(obj: Obj) -> Obj:
    annotations = obj["metadata"].get("annotations")
    if not isinstance(annotations, dict) or FROM_A_CHART not in annotations:
        return obj
    metadata = obj["metadata"] | {"annotations": {k: v for k, v in annotations.items() if k != FROM_A_CHART}}
    return obj | {"metadata": {key: value for key, value in metadata.items() if value or key != "annotations"}}


def _parents(folder: str) -> list[str]:
    """Returns the folders from the repo's top down to this one."""
    return [folder] if folder == mounts.of(folder) else [*_parents(folder_of(folder)), folder]


def _ignoring(workspace: Workspace, patterns: str, folders: list[str]) -> Any:
    from pathspec import GitIgnoreSpec

    def specs() -> Iterator[tuple[str, GitIgnoreSpec]]:
        for folder in sorted(set(folders), key=len):
            lines = (
                workspace.text(file).splitlines() if workspace.is_file(file := joined(folder, ".sourceignore")) else []
            )
            lines = (
                [*_IGNORED_BY_FLUX.split(), *lines, *patterns.splitlines()] if folder == mounts.of(folder) else lines
            )
            yield from [(folder, GitIgnoreSpec.from_lines(lines))] if lines else ()

    found = list(specs())

    def is_ignored(path: str) -> bool:
        verdicts = [
            spec.check_file(path.removeprefix(f"{folder}/")).include for folder, spec in found if is_under(path, folder)
        ]
        return next((verdict for verdict in reversed(verdicts) if verdict is not None), False)

    return is_ignored

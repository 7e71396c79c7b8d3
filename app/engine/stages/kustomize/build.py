"""Runs kustomize on exactly the files that a root reads, as the reconciler would, with nothing added to the output."""

import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from app.engine.stages.kustomize.kustomization import Kustomization, relative
from app.engine.stages.kustomize.reads import Reads, closure, reads_of
from app.engine.stages.kustomize.root import CHARTS_FILE, Parent, Root, unmarked, with_options
from app.engine.stages.kustomize.secrets import mention_secrets
from app.engine.workspace import Workspace, joined
from app.kube import Obj, objects_in
from app.messages import Failure

_MARKER = re.compile(r"^---\n", re.MULTILINE)
_WITH_CHARTS = ("helmcharts", "helmglobals", "resources", "bases", "generators")
_RENAMING = ("NamespaceTransformer", "PrefixTransformer", "SuffixTransformer", "PrefixSuffixTransformer")


@dataclass(frozen=True)
class Build:
    paths: list[str]
    stand_ins: dict[str, bytes]
    arguments: list[str]
    is_remote: bool

    def objects(self, workspace: Workspace) -> list[tuple[Obj, str]]:
        """Returns each object with its text."""
        kustomize = workspace.tools.kustomize
        try:
            output = workspace.run(kustomize, self.paths, self.arguments, self.stand_ins, network=self.is_remote)
        except Failure as failure:  # its errors quote literals, env lines and whole patches
            if failure.message.key == "render_failed.program" and mention_secrets(workspace, self.paths):
                raise type(failure)("render_failed.withheld", folder=self.arguments[1]) from None
            raise
        printed = (
            (one, text) for text in _MARKER.split(output) for one in workspace.printed(text, "the rendered output")
        )
        return [(unmarked(obj), text) for document, text in printed for _, obj in objects_in(document)]


def build_of(workspace: Workspace, root: Root, load_anywhere: bool) -> Build:
    """Returns the files and arguments of a build. Raises `Failure` unless it stays in the repo and runs no plugin."""
    included = closure(partial(reads_of, workspace), root.folder) if root.folder else {}
    for reads in included.values():
        _check(workspace, reads, load_anywhere)
    paths = [path for reads in included.values() for path in reads.files] or list(root.parents[0].included)
    paths += (path for folder in included if (path := joined(folder, CHARTS_FILE)) in workspace.tree.blobs)
    stand_ins = dict(_links(included))
    for reads in included.values():
        stand_ins |= _as_built(Kustomization.read(workspace, reads.folder), reads.file)
    for parent in root.parents:
        workspace.uses.is_complete = False  # a source's files do not include its parents'
        stand_ins |= _reduced(workspace, parent)
    arguments = ["build", "./" + root.top]
    if load_anywhere and (root.parents or any(reads.beyond_its_folder for reads in included.values())):
        arguments += ["--load-restrictor", "LoadRestrictionsNone"]
    return Build(sorted(paths), stand_ins, arguments, any(reads.remote for reads in included.values()))


def _check(workspace: Workspace, reads: Reads, load_anywhere: bool) -> None:
    if reads.remote and not workspace.scope.allow_network:
        raise Failure("remote_input.kustomize", file=reads.file, address=_without_credentials(reads.remote[0]))
    if reads.problems:
        problem = reads.problems[0]
        raise Failure.of(problem if problem.code == "render_failed" else problem.leading_to("render_failed"))
    if reads.beyond_its_folder and not load_anywhere:
        raise Failure("render_failed.load_restricted", file=reads.file, path=reads.beyond_its_folder[0])


def _as_built(kustomization: Kustomization, file: str) -> dict[str, bytes]:
    """Returns the kustomization with the reconciler's options, and with its charts' objects in place of the charts."""
    spot, options = kustomization.spot, kustomization.options
    settings = {name: value for name, value in options.spot.mapping.items() if name != "kind"} if options else {}
    has_charts = joined(kustomization.folder, CHARTS_FILE) in kustomization.workspace.tree.blobs
    if not settings and not has_charts:
        return {}
    content = with_options(spot.mapping, settings)
    if has_charts:
        content = {name: value for name, value in content.items() if name.lower() not in _WITH_CHARTS}
        content["resources"] = [entry.value for entry in kustomization.resources]
        content["generators"] = [g.value for g in spot.field("generators") if not kustomization.only_inflates(g)]
    return {file: json.dumps(content).encode()}


def _without_credentials(address: str) -> str:
    scheme, slashes, rest = address.partition("?")[0].rpartition("://")
    host, slash, path = rest.partition("/")
    return scheme + slashes + host.rpartition("@")[2] + slash + path


def _links(included: dict[str, Reads]) -> Iterator[tuple[str, bytes]]:
    """Yields stand-ins for linked folders.

    The copy holds no symlinks. A linked folder becomes a kustomization that only passes on to the real one.
    """
    for reads in included.values():
        for named, real in reads.folders.items():
            if named != real:
                kind, key = ("Component", "components") if included[real].is_component else ("", "resources")
                yield _stand_in(named, {"kind": kind, key: ["./" + relative(real, named)]})


def _reduced(workspace: Workspace, parent: Parent) -> Iterator[tuple[str, bytes]]:
    """Yields the stand-in files for a parent.

    A kustomization above the scope counts only for what it does to namespace and name.
    """
    *of_components, own = _renamings(Kustomization.read(workspace, parent.folder), ())
    components = {f"./.renaming-{number}": renaming for number, renaming in enumerate(filter(None, of_components))}
    for name, renaming in components.items():
        yield _stand_in(joined(parent.folder, name), {"kind": "Component", **renaming})
    resources = ["./" + relative(path, parent.folder) for path in parent.included]
    yield _stand_in(parent.folder, {"resources": resources, "components": list(components), **own})


def _renamings(kustomization: Kustomization, within: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    """Yields the renaming settings of its components, in the order in which they run, and last its own."""
    spot = kustomization.spot
    for entry in spot.field("components"):
        if (folder := kustomization.folder_at(entry.text)) and folder not in within:
            with contextlib.suppress(Failure):
                yield from _renamings(Kustomization.read(kustomization.workspace, folder), (*within, folder))
    given = kustomization.options or kustomization
    names = ("namespace", "namePrefix", "nameSuffix")
    settings: dict[str, Any] = {name: given.spot.field(name).text or spot.field(name).text for name in names}
    plugins = kustomization.plugins(list(spot.field("transformers")))
    renaming = (p for p in plugins if p["apiVersion"].text == "builtin" and p["kind"].text in _RENAMING)
    settings["transformers"] = [json.dumps(plugin.value) for plugin in renaming]
    yield {name: value for name, value in settings.items() if value}


def _stand_in(folder: str, content: dict[str, Any]) -> tuple[str, bytes]:
    return joined(folder, "kustomization.yaml"), json.dumps(content).encode()

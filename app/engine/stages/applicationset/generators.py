"""The generators of an ApplicationSet that need nothing but the repo and what the entry says of the cluster."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from app.engine import addresses, globs, mounts
from app.engine.places import Field, InFile
from app.engine.scope import Entry
from app.engine.stages.applicationset.templates import Parameters, Templating, flattened, normalised
from app.engine.workspace import Workspace, folder_of, parsed
from app.messages import Failure

MAX_APPLICATIONS = 10_000  # of one set


class Generated(NamedTuple):
    parameters: Parameters
    inputs: tuple[Field, ...] = ()  # where they are written, the one that wins first


@dataclass(frozen=True)
class Generators:
    workspace: Workspace
    templating: Templating
    entry: Entry

    def run(self, generator: Field, outer: Parameters | None = None) -> list[Generated]:
        """Returns one set of parameters for each Application. `outer` are those of a matrix's first generator."""
        kind = next((name for name in generator.mapping if name != "selector"), "")
        ways: dict[str, Callable[[Field, Parameters], list[Generated]]] = {
            "list": self._list,
            "git": self._git,
            "clusters": self._clusters,
            "matrix": self._matrix,
            "merge": self._merge,
        }
        if kind not in ways:
            raise Failure("render_failed.set_generator", generator=kind)
        settings = generator[kind]
        if outer:  # `values` wait for the generator's own parameters
            early = {name: value for name, value in settings.mapping.items() if name not in ("values", "generators")}
            settings = replace(settings, value=settings.mapping | self.templating.filled(early, [outer])[0])
        found = self._with_values(settings["values"], ways[kind](settings, outer or {}), outer or {})
        if len(found) > MAX_APPLICATIONS:
            raise Failure("limit.applications", limit=MAX_APPLICATIONS)
        return [one for one in found if is_selected(generator["selector"], flattened(one.parameters))]

    def _list(self, settings: Field, _outer: Parameters) -> list[Generated]:
        found = [Generated(self._in_style(element.mapping), (element,)) for element in settings["elements"]]
        computed = next(iter(parsed(settings["elementsYaml"].text, "elementsYaml")), None)
        return found + [Generated(self._in_style(one.mapping)) for one in replace(settings, value=computed)]

    def _git(self, settings: Field, _outer: Parameters) -> list[Generated]:
        address, revision = settings["repoURL"].text, settings["revision"].text
        if not addresses.repo_at(self.workspace.scope, address):
            raise Failure("render_failed.set_repo", address=addresses.shown(address))
        if not addresses.is_tracked(repo := self.workspace.repo_at(address, revision), revision):
            raise Failure("render_failed.set_revision", revision=revision)
        prefix = settings["pathParamPrefix"].text
        if settings["directories"]:
            folders = _directories(self.workspace, repo.mount, settings)
            return [Generated(self._path(prefix, folder)) for folder in folders]
        return [
            Generated(self._in_style(one.mapping) | self._path(prefix, folder_of(own), own), (one,))
            for file in files_of(self.workspace, repo.mount, settings)
            for own in [mounts.inside(file)]
            for whole in [Field(next(iter(self.workspace.documents(file)), None), InFile(file))]
            for one in (whole if isinstance(whole.value, list) else [whole])
        ]

    def _clusters(self, settings: Field, _outer: Parameters) -> list[Generated]:
        """Returns what the cluster generator gives. Only the bound cluster is known. A selector needs its labels."""
        entry, selector = self.entry, settings["selector"]
        if entry.labels is None and (selector["matchLabels"] or selector["matchExpressions"]):
            raise Failure("render_failed.set_labels")
        labels = {"argocd.argoproj.io/secret-type": "cluster", **(entry.labels or {})}
        name = entry.destination or addresses.IN_CLUSTER_NAME
        cluster = {"name": name, "nameNormalized": normalised(name), "server": server_of(entry), "project": ""}
        one = self._in_style(cluster | {"metadata": {"labels": labels, "annotations": {}}})
        return (
            [Generated({"clusters": [one]} if settings["flatList"] else one)] if is_selected(selector, labels) else []
        )

    def _matrix(self, settings: Field, outer: Parameters) -> list[Generated]:
        if len(both := list(settings["generators"])) != 2:
            raise Failure("render_failed.set_matrix")
        found: list[Generated] = []
        for first in self.run(both[0], outer):
            found += (_combined(second, first) for second in self.run(both[1], outer | first.parameters))
            if len(found) > MAX_APPLICATIONS:
                break
        return found

    def _merge(self, settings: Field, outer: Parameters) -> list[Generated]:
        keys, generators = [key.text for key in settings["mergeKeys"]], list(settings["generators"])

        def key_of(one: Generated) -> str:
            return json.dumps([flattened(one.parameters).get(key) for key in keys])

        names_clusters = any("clusters" in g.mapping for g in generators) and any(
            g["list"]["elements"] for g in generators
        )
        if names_clusters and not self.entry.destination:
            raise Failure("render_failed.set_destination")
        merged = {key_of(one): one for generator in generators[:1] for one in self.run(generator, outer)}
        for one in (one for generator in generators[1:] for one in self.run(generator, outer)):
            merged |= {key_of(one): _combined(merged[key_of(one)], one)} if key_of(one) in merged else {}
        return list(merged.values())

    def _with_values(self, values: Field, found: list[Generated], outer: Parameters) -> list[Generated]:
        if not values:
            return found
        filled = self.templating.filled(values.mapping, [outer | one.parameters for one in found])
        pairs = zip(found, filled, strict=True)
        return [_combined(one, Generated(self._in_style({"values": own}), (values,))) for one, own in pairs]

    def _path(self, prefix: str, folder: str, file: str = "") -> Parameters:
        names = {"basename": folder.rpartition("/")[2]} | ({"filename": file.rpartition("/")[2]} if file else {})
        names |= {f"{key}Normalized": normalised(name) for key, name in names.items()}
        if self.templating.is_go:
            path = {"path": {"path": folder, "segments": folder.split("/"), **names}}
            return {prefix: path} if prefix else path
        top = f"{prefix}.path" if prefix else "path"
        segments = {f"{top}[{at}]": segment for at, segment in enumerate(folder.split("/"))}
        return {top: folder, **segments, **{f"{top}.{key}": name for key, name in names.items()}}

    def _in_style(self, parameters: Parameters) -> Parameters:
        return parameters if self.templating.is_go else flattened(parameters)


def server_of(entry: Entry) -> str:
    """Returns the bound cluster's address as Argo CD knows it, or a stand-in that no other cluster has."""
    is_local = entry.destination in (None, addresses.IN_CLUSTER_NAME)
    return entry.server or (addresses.IN_CLUSTER_SERVER if is_local else f"https://{entry.destination}")


def files_of(workspace: Workspace, mount: str, git: Field) -> list[str]:
    """Returns the files that a git generator reads. By default Argo CD lets git match them, whose `*` is greedy."""

    def fits(pattern: str, path: str) -> bool:
        return globs.matches(pattern, path) or globs.matches_by_folder(pattern, path)

    chosen = _chosen(git["files"], lambda pattern: _below(workspace, mount, pattern), fits)
    return [mounts.outside(mount, file) for file in chosen]


def is_selected(selector: Field, labels: dict[str, str]) -> bool:
    for term in selector["matchExpressions"]:
        key, operator = term["key"].text, term["operator"].text
        is_in = key in labels and (
            operator.endswith(("Exist", "Exists")) or labels[key] in [v.text for v in term["values"]]
        )
        if is_in != (operator in ("In", "Exists")):
            return False
    return all(labels.get(key) == selector["matchLabels"][key].text for key in selector["matchLabels"].mapping)


def _directories(workspace: Workspace, mount: str, git: Field) -> Iterator[str]:
    def folders(pattern: str) -> set[str]:
        steps = (path.split("/")[:-1][: pattern.count("/") + 1] for path in _below(workspace, mount, pattern))
        return {"/".join(own) for own in steps if own and not any(step.startswith(".") for step in own)}

    return _chosen(git["directories"], folders, globs.matches_by_folder)


def _chosen(patterns: Field, listed: Callable[[str], Iterable[str]], fits: Callable[[str, str], bool]) -> Iterator[str]:
    wanted, excluded = ([one["path"].text for one in patterns if bool(one["exclude"]) == out] for out in (False, True))
    paths = {path for pattern in wanted for path in listed(pattern) if fits(pattern, path)}
    return (path for path in sorted(paths) if not any(fits(pattern, path) for pattern in excluded))


def _below(workspace: Workspace, mount: str, pattern: str) -> list[str]:
    """Returns a repo's own paths that start like the pattern, up to its first wildcard."""
    first = min((pattern.index(sign) for sign in "*?[{" if sign in pattern), default=len(pattern))
    paths = workspace.tree.paths_from(mounts.outside(mount, pattern[:first]))
    return [mounts.inside(path) for path in paths if mounts.of(path) == mount]


def _combined(below: Generated, above: Generated) -> Generated:
    return Generated(merged(below.parameters, above.parameters), (*above.inputs, *below.inputs))


def merged(below: Any, above: Any) -> Any:
    """Returns both as a JSON merge patch combines them."""
    if not isinstance(below, dict) or not isinstance(above, dict):
        return above
    both = below | {key: merged(below.get(key), value) for key, value in above.items()}
    return {key: value for key, value in both.items() if value is not None or key not in above}

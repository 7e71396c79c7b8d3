"""Reads Argo CD's Applications and ApplicationSets into sources, as its repo server would render them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from app.engine import addresses, globs, mounts
from app.engine.places import Field
from app.engine.scope import Entry, HelmMajor, RemoteChart
from app.engine.sources import pipelines
from app.engine.sources.declaration import Declaration
from app.engine.stage import Source, Stage
from app.engine.stages.applicationset.generators import server_of
from app.engine.stages.applicationset.stage import ApplicationSet
from app.engine.stages.helm.layers import FileLayer, InlineLayer, Layer, PackedLayer, Parameter, UnknownLayer
from app.engine.stages.helm.stage import Helm
from app.engine.stages.kustomize.images import Image
from app.engine.stages.kustomize.kustomization import Kustomization
from app.engine.stages.kustomize.root import SORTS_IMAGES, Options, Root
from app.engine.stages.plain import Directory, Plain
from app.engine.workspace import joined
from app.kube import ABSENT
from app.messages import Failure, Message, message

HELM_MAJOR: HelmMajor = 3  # as Argo CD 3 ships it
_VARIABLE = re.compile(r"\$(?:(\$)|(\w+)|\{(\w+)\})")


def application_set(declaration: Declaration) -> Iterator[Source]:
    """Yields the source of an ApplicationSet.

    Its Applications are made by a controller, so they are followed but are nobody's counterpart.
    """
    stage = ApplicationSet(declaration.spec, declaration.parent.entry or Entry("."))
    namespace = declaration.identity.namespace
    yield declaration.source([stage], None, namespace=namespace, deploys=False, watches="")


def application(declaration: Declaration) -> Iterator[Source]:
    spec = declaration.spec
    sources = list(spec["sources"]) or [spec["source"]]
    rendered = [one for one in sources if one["path"].text or one["chart"].text or not one["ref"].text]
    name, server = spec["destination"]["name"].text, spec["destination"]["server"].text.rstrip("/")
    is_local = name == addresses.IN_CLUSTER_NAME or server == addresses.IN_CLUSTER_SERVER
    destination = addresses.IN_CLUSTER_NAME if is_local else name or server
    entry = declaration.parent.entry
    is_ours = not (entry and (entry.destination or entry.server)) or _is_for(entry, destination)
    details = {
        "namespace": spec["destination"]["namespace"].text or None,
        "destination": destination,
        "deploys": is_ours,
    }
    for number, one in enumerate(rendered, 1):
        part = f" (source {number})" if rendered[1:] else ""
        reader = _SourceReader(declaration, [one], {other["ref"].text: other for other in sources}, [], [])
        try:
            folder, stages = reader.read()
        except Failure as failure:
            yield declaration.not_followed(failure.message, reader.folder, part, **details)
        else:
            pinned, unknown = next(iter(reader.pins), None), tuple(reader.unknown)
            yield declaration.source(stages, folder, part, pinned=pinned, unknown=unknown, **details)


def _is_for(entry: Entry, destination: str) -> bool:
    is_local = server_of(entry) == addresses.IN_CLUSTER_SERVER
    return destination in (entry.destination, server_of(entry).rstrip("/"), addresses.IN_CLUSTER_NAME * is_local)


@dataclass
class _SourceReader:
    """Reads one of an Application's sources."""

    declaration: Declaration
    layers: list[Field]  # the source, and the files in its folder that override it
    references: dict[str, Field]  # the Application's sources, by `ref`
    pins: list[Message]
    unknown: list[Message]
    folder: str | None = None

    def read(self) -> tuple[str | None, list[Stage]]:
        source, workspace = self.layers[0], self.declaration.workspace
        address, revision = source["repoURL"].text.rstrip("/"), source["targetRevision"].text
        if not address:
            raise Failure("render_failed.declaration", field="repoURL")
        if chart := source["chart"].text:
            return None, [self._helm(RemoteChart(address if "://" in address else f"oci://{address}", chart, revision))]
        if address.startswith("oci://"):
            repository, _, chart = address.rpartition("/")
            return None, [self._helm(RemoteChart(repository, chart, revision))]
        self.folder = folder = self.declaration.folder(source["path"].text, self._mount_of(source))
        names = (".argocd-source.yaml", f".argocd-source-{self.declaration.identity.name}.yaml")
        self.layers += (self.declaration.read(joined(folder, name)) for name in names)
        if any("plugin" in layer.mapping for layer in self.layers):
            raise Failure("render_failed.argocd_plugin")
        if self._get("helm"):
            return folder, [self._helm(folder)]
        if self._get("kustomize") or (pipelines.has_kustomization(workspace, folder) and not self._has_directory):
            options = self._options(folder)
            stages = pipelines.kustomize(workspace, Root(folder), HELM_MAJOR, load_anywhere=True, options=options)
            return folder, [self._inflated(stage) if isinstance(stage, Helm) else stage for stage in stages]
        is_chart = pipelines.has_chart(workspace, folder) and not self._has_directory
        return folder, [self._helm(folder) if is_chart else self._directory(folder)]

    def _get(self, *path: str) -> Field:
        """Returns a setting from the last layer that has it. An override file replaces a list whole."""
        found = self._each(*path)
        return next((one for one in reversed(found) if one.value is not ABSENT), found[0])

    def _each(self, *path: str) -> list[Field]:
        found = self.layers
        for step in path:
            found = [layer[step] for layer in found]
        return found

    def _mount_of(self, source: Field) -> str:
        """Returns the top of the bound repo that a source names, and notes if it is pinned."""
        revision = source["targetRevision"].text
        repo = self.declaration.workspace.repo_at(source["repoURL"].text, revision)
        if not addresses.is_tracked(repo, revision):
            self.pins.append(message("not_tracked", revision=revision or "HEAD", branch=repo.branch))
        return repo.mount

    def _expanded(self, text: str) -> str:
        """Returns the text with Argo CD's build environment filled in. The revision stays a placeholder."""
        source, spec = self.layers[0], self.declaration.spec
        known = {
            "NAME": self.declaration.identity.name,
            "NAMESPACE": spec["destination"]["namespace"].text,
            "PROJECT_NAME": spec["project"].text,
            "SOURCE_PATH": source["path"].text,
            "SOURCE_REPO_URL": source["repoURL"].text,
            "SOURCE_TARGET_REVISION": source["targetRevision"].text,
        }

        def value(found: re.Match[str]) -> str:
            name = found[2] or found[3] or ""
            is_revision = name.startswith("ARGOCD_APP_REVISION")
            return found[1] or (f"${{{name}}}" if is_revision else known.get(name.partition("ARGOCD_APP_")[2], ""))

        return _VARIABLE.sub(value, text)

    @property
    def _has_directory(self) -> bool:
        return any(self._get("directory").mapping.values())

    def _directory(self, folder: str) -> Stage:
        include, exclude = (self._get("directory", name).text for name in ("include", "exclude"))
        directory = Directory(folder, bool(self._get("directory", "recurse")), include, exclude)
        if jsonnet := directory.listed(self.declaration.workspace, (".jsonnet",)):
            why = message("render_failed.jsonnet", file=jsonnet[0])
            if not directory.listed(self.declaration.workspace):
                raise Failure.of(why)
            self.unknown.append(why)
        return Plain(directory)

    def _helm(self, chart: str | RemoteChart) -> Stage:
        layers = pipelines.own_values(chart)
        for file in self._get("helm", "valueFiles"):
            layers += self._values_files(chart, file.text, bool(self._get("helm", "ignoreMissingValueFiles")))
        if layers[1:] and isinstance(chart, str) and str(layers[0]) == str(layers[1]):  # it names the chart's own
            del layers[1]
        objects = [one for one in self._each("helm", "valuesObject") if one]
        inline = objects or [self._get("helm", "values") or self._get("helm", "valuesObject")]
        layers += (InlineLayer(one.value or {}, one.place) for one in inline)
        parameters = sorted(map(self._parameter, self._get("helm", "parameters")), key=lambda one: one.flag)
        layers += parameters
        layers += (self._file_parameter(chart, one) for one in self._get("helm", "fileParameters"))
        flags = ["--no-hooks", *(() if self._get("helm", "skipCrds") else ["--include-crds"])]
        flags += ["--skip-schema-validation"] if self._get("helm", "skipSchemaValidation") else []
        flags += self._capabilities("helm")
        release = self._get("helm", "releaseName").text or self.declaration.identity.name
        return Helm(
            chart, tuple(layers), release, self._get("helm", "namespace").text or None, tuple(flags), HELM_MAJOR
        )

    def _capabilities(self, tool: str) -> Iterator[str]:
        """Yields helm's flags for what the source states in place of the cluster's version and APIs."""
        if version := self._get(tool, "kubeVersion"):
            yield f"--kube-version={version.text}"
        yield from (f"--api-versions={version.text}" for version in self._get(tool, "apiVersions"))

    def _inflated(self, chart: Helm) -> Helm:
        """Returns one of a kustomization's charts with the source's capabilities, unless its entry states its own."""
        own = {flag.partition("=")[0] for flag in chart.flags}
        more = (flag for flag in self._capabilities("kustomize") if flag.partition("=")[0] not in own)
        return replace(chart, flags=(*chart.flags, *more))

    def _values_files(self, chart: str | RemoteChart, name: str, is_optional: bool) -> list[Layer]:
        workspace = self.declaration.workspace
        if "://" in name:
            self.unknown.append(message("unknown_input", name=addresses.shown(name)))
            return [UnknownLayer(addresses.shown(name), writable=False)]
        if (path := self._path(chart, name)) is None:
            return [PackedLayer(joined(".", self._expanded(name)), is_optional, writable=False)]
        if "*" in path:
            paths = workspace.tree.paths_from(path.partition("*")[0])
            return [FileLayer(one) for one in paths if globs.matches_by_folder(path, one)]
        return [FileLayer(path, is_optional=is_optional, writable=workspace.is_file(path))]

    def _path(self, chart: str | RemoteChart, name: str) -> str | None:
        """Returns the path from the repo's top, or None for a file inside a chart that is kept elsewhere."""
        first, _, rest = name.partition("/")
        if first.startswith("$") and (source := self.references.get(first[1:])):
            if not addresses.repo_at(self.declaration.workspace.scope, address := source["repoURL"].text):
                raise Failure("render_failed.values_elsewhere", address=addresses.shown(address))
            return joined(self._mount_of(source), self._expanded(rest))
        if not isinstance(chart, str):
            return None
        name = self._expanded(name)
        return joined(mounts.of(chart) if name.startswith("/") else chart, name.lstrip("/"))

    def _parameter(self, parameter: Field) -> Parameter:
        value = parameter["value"]
        is_literal = "$" not in value.text.replace("$$", "")
        given = Parameter(parameter["name"].text, self._expanded(value.text), value.place, writable=is_literal)
        return replace(given, flag="set-string" if parameter["forceString"] else "set", expands_variables=True)

    def _file_parameter(self, chart: str | RemoteChart, parameter: Field) -> Parameter:
        self.declaration.files.add(path := self._path(chart, parameter["path"].text) or "")
        try:
            return Parameter(
                parameter["name"].text, self.declaration.workspace.text(path), None, "set-file", writable=False
            )
        except Failure:
            raise Failure("render_failed.no_values_file", file=parameter["path"].text) from None

    def _options(self, folder: str) -> Options:
        given = {name: self._get("kustomize", name) for name in ("images", "replicas", "patches", "commonLabels")}
        settings: dict[str, Any] = {
            **{name: self._get("kustomize", name).text for name in ("namePrefix", "nameSuffix", "namespace")},
            "images": [self._image_entry(folder, self._expanded(image.text)) for image in given["images"]],
            SORTS_IMAGES: bool(given["images"]),
            "replicas": [{"name": one["name"].text, "count": _count(one["count"])} for one in given["replicas"]],
            "patches": [patch.mapping for patch in given["patches"]],
            "components": list(self._components()),
            "commonLabels": self._marks("commonLabels", expand=True),
            "commonAnnotations": self._marks(
                "commonAnnotations", bool(self._get("kustomize", "commonAnnotationsEnvsubst"))
            ),
        }
        if self._get("kustomize", "labelWithoutSelector"):
            to_templates = bool(self._get("kustomize", "labelIncludeTemplates"))
            settings["labels"] = [{"pairs": settings.pop("commonLabels"), "includeTemplates": to_templates}]
        given["commonAnnotations"] = self._get("kustomize", "commonAnnotations")
        places = {name: one.place for name, one in given.items() if name == "patches" or "$" not in repr(one.value)}
        written = {name: [one.value for one in given[name]] for name in ("images", "replicas")}
        return Options({name: value for name, value in settings.items() if value}, places, written)

    def _image_entry(self, folder: str, text: str) -> dict[str, str]:
        """Returns the `images` entry that `kustomize edit set image` makes of a text such as `web=registry/web:1.4`.

        A `*` keeps that part of the kustomization's own entry.
        """
        name, _, new = text.rpartition("=")
        image = Image.of(new)
        parts = {"newName": image.name * bool(name), "newTag": image.tag, "digest": image.digest}
        entry = {"name": name or image.name, **parts}
        if "*" in parts.values():
            own = Kustomization.read(self.declaration.workspace, folder).spot
            self.declaration.files.add(own.file)
            namesakes = {one.field("name").text: one for one in own.field("images")}
            kept = namesakes.get(entry["name"])
            entry |= {key: kept.field(key).text if kept else "" for key, value in parts.items() if value == "*"}
        return {key: value for key, value in entry.items() if value}

    def _marks(self, name: str, expand: bool) -> dict[str, str]:
        pairs = {key: one[key].text for one in self._each("kustomize", name) for key in one.mapping}
        return {key: self._expanded(text) if expand else text for key, text in pairs.items()}

    def _components(self) -> Iterator[str]:
        for component in self._get("kustomize", "components"):
            is_there = self.declaration.workspace.is_folder(joined(self.folder or ".", component.text))
            if is_there or not self._get("kustomize", "ignoreMissingComponents"):
                yield component.text


def _count(count: Field) -> int:
    if not count.text.isdecimal():
        raise Failure("render_failed.declaration", field="kustomize.replicas.count")
    return int(count.text)

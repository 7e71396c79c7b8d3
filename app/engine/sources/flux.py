"""Reads Flux's Kustomizations and HelmReleases into sources, as its controllers would render them."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from app.engine import addresses, mounts
from app.engine.places import Field, InObject
from app.engine.scope import RemoteChart
from app.engine.sources import pipelines
from app.engine.sources.declaration import Declaration, Reference
from app.engine.stage import Source, Stage
from app.engine.stages.helm.layers import FileLayer, InlineLayer, Layer, PackedLayer, Parameter, UnknownLayer
from app.engine.stages.helm.stage import Helm
from app.engine.stages.kustomize.root import CHARTS_FILE, FolderListing, Options, Root
from app.engine.stages.kustomize.stage import PostRenderer
from app.engine.stages.substitute import CommonMetadata, Substitute, Variable
from app.engine.workspace import is_under, joined
from app.kube import ABSENT, value_at
from app.messages import Failure, Message, message

_POST_RENDERING = ".yeke-post-renderer"  # the folder that kustomize builds a release's objects in
_LONGEST_RELEASE_NAME = 53


class _Checkout(NamedTuple):
    """What a reference to a source object gives of a bound repo."""

    mount: str
    pinned: Message | None = None
    ignore: str = ""
    copies: tuple[tuple[str, str], ...] = ((".", "."),)  # a folder of the artifact, and the repo's that it is a copy of

    def path(self, inside: str) -> str:
        inside = joined(".", inside.strip().lstrip("/") or ".")
        for to, origin in sorted(self.copies, key=lambda copy: -len(copy[0])):
            if is_under(inside, to):
                return joined(mounts.outside(self.mount, origin), inside if to == "." else inside[len(to) + 1 :] or ".")
        raise Failure("render_failed.no_folder", folder=inside)


def kustomization(declaration: Declaration) -> Iterator[Source]:
    spec, workspace, folder = declaration.spec, declaration.workspace, None
    details = _destination(declaration, spec["targetNamespace"].text or None)
    try:
        checkout = _checkout(declaration, spec["sourceRef"], declaration.identity.namespace)
        folder = declaration.folder(checkout.path(spec["path"].text))
        components = [one.text for one in spec["components"]]
        if spec["ignoreMissingComponents"]:
            components = [path for path in components if workspace.is_folder(joined(folder, path))]
        names = {name: spec[name].text for name in ("namePrefix", "nameSuffix")}
        options = _options(spec, **names, namespace=spec["targetNamespace"].text, components=components)
        listing = None if pipelines.has_kustomization(workspace, folder) else FolderListing(checkout.ignore)
        stages = pipelines.kustomize(workspace, Root(folder), load_anywhere=True, options=options, listing=listing)
    except Failure as failure:
        yield declaration.not_followed(failure.message, folder, **details)
        return
    stages += (*_substitution(declaration), *_common_metadata(spec))
    yield declaration.source(stages, folder, pinned=checkout.pinned, **details)


def helm_release(declaration: Declaration) -> Iterator[Source]:
    spec, identity = declaration.spec, declaration.identity
    target = spec["targetNamespace"].text
    details = _destination(declaration, target or identity.namespace)
    try:
        helm, pinned = _chart(declaration)
        layers = [*helm.layers, *_values(declaration)]
    except Failure as failure:
        yield declaration.not_followed(failure.message, **details)
        return
    skips_crds = spec["install"]["crds"].text == "Skip" or spec["install"]["skipCRDs"]
    flags = ("--no-hooks", *(() if skips_crds else ("--include-crds",)))
    flags += ("--skip-schema-validation",) if spec["install"]["disableSchemaValidation"] else ()
    name = _shortened(spec["releaseName"].text or (f"{target}-{identity.name}" if target else identity.name))
    stages: list[Stage] = [replace(helm, layers=tuple(layers), release=name, flags=flags)]
    stages += (
        PostRenderer(Root(_POST_RENDERING), options=options, chart_files=(joined(_POST_RENDERING, CHARTS_FILE),))
        for renderer in spec["postRenderers"]
        if (options := _options(renderer["kustomize"])).settings
    )
    unknown = tuple(message("unknown_input", name=layer) for layer in layers if isinstance(layer, UnknownLayer))
    folder = helm.chart if isinstance(helm.chart, str) else None
    yield declaration.source([*stages, *_common_metadata(spec)], folder, pinned=pinned, unknown=unknown, **details)


def _destination(declaration: Declaration, namespace: str | None) -> dict[str, Any]:
    """Returns the namespace and the cluster that a declaration deploys to.

    A declaration with a kubeconfig deploys to another cluster, which an entry can name by that Secret.
    """
    kubeconfig, entry = declaration.spec["kubeConfig"], declaration.parent.entry
    name = (kubeconfig["secretRef"]["name"] or kubeconfig["configMapRef"]["name"]).text
    if not name:
        return {"namespace": namespace, "destination": declaration.parent.destination}
    return {"namespace": namespace, "destination": name, "deploys": entry is not None and entry.destination == name}


def _referred(declaration: Declaration, reference: Field, namespace: str) -> Field | None:
    """Returns the spec of the source object that a reference names, if the repo declares it."""
    named = Reference(reference["kind"].text, reference["namespace"].text or namespace, reference["name"].text)
    return next((found["spec"] for found in declaration.find(named)), None) if named.name else None


def _checkout(declaration: Declaration, reference: Field, namespace: str) -> _Checkout:
    """Returns the repo and revision that a `sourceRef` leads to.

    A GitRepository that the repo does not declare is the one that Flux was installed with: the entry's repo.
    """
    kind = reference["kind"].text
    if kind == "ExternalArtifact":
        return _generated_artifact(declaration, reference["name"].text, reference["namespace"].text or namespace)
    spec = _referred(declaration, reference, namespace)
    if not kind:
        raise Failure("render_failed.declaration", field="sourceRef")
    if kind != "GitRepository" or (spec and not spec["url"].text):
        address = spec["url"].text if spec else ""
        raise Failure("not_declared.artifact", address=addresses.shown(address) or f"{kind} {reference['name'].text}")
    if spec is None:
        return _Checkout(mounts.of(declaration.parent.lineage[0].path))
    ref = spec["ref"]
    named = (ref["commit"] or ref["name"] or ref["semver"] or ref["tag"]).text
    is_fixed = bool(named) and not named.startswith("refs/heads/")
    revision = named or ref["branch"].text or "master"
    repo = declaration.workspace.repo_at(spec["url"].text, revision)
    is_tracked = not is_fixed and addresses.is_tracked(repo, revision)
    pinned = None if is_tracked else message("not_tracked", revision=revision, branch=repo.branch)
    return _Checkout(repo.mount, pinned, spec["ignore"].text)


def _generated_artifact(declaration: Declaration, name: str, namespace: str) -> _Checkout:
    """Returns the folders that an ArtifactGenerator copies whole out of one checkout."""
    for generator in declaration.find(Reference("ArtifactGenerator", namespace)):
        sources = {f"@{source['alias'].text}": source for source in generator["spec"]["sources"]}
        for artifact in (one for one in generator["spec"]["artifacts"] if one["name"].text == name):
            copies = [(*copy["from"].text.partition("/")[::2], copy["to"].text) for copy in artifact["copy"]]
            are_folders = all(origin.endswith("**") and "*" not in origin[:-2] for _, origin, _ in copies)
            aliases = {alias for alias, _, _ in copies}
            if (
                are_folders
                and len(aliases) == 1
                and aliases <= sources.keys()
                and "'exclude'" not in repr(artifact.value)
            ):
                source = sources[aliases.pop()]
                folders = ((joined(".", to.partition("/")[2]), joined(".", origin[:-2])) for _, origin, to in copies)
                if source["kind"].text != "ExternalArtifact":
                    return _checkout(declaration, source, namespace)._replace(copies=tuple(folders))
    raise Failure("render_failed.artifact", name=name)


def _options(spec: Field, **others: Any) -> Options:
    lists = {name: [one.mapping for one in spec[name]] for name in ("patches", "images")}
    settings = {name: value for name, value in (others | lists).items() if value}
    return Options(settings, {name: spec[name].place for name in lists})


def _substitution(declaration: Declaration) -> Iterator[Stage]:
    """Yields the stage for `postBuild` substitution, if there is any.

    A Secret's values are never read. Its keys are, where the repo has it, since SOPS leaves those legible.
    """
    settings, variables, has_unknown = declaration.spec["postBuild"], dict[str, Variable](), False
    for reference in settings["substituteFrom"]:
        holder = _holder(declaration, reference)
        if holder is None:  # it may override any variable so far
            variables, has_unknown = {name: known._replace(place=None) for name, known in variables.items()}, True
        elif reference["kind"].text == "Secret" or holder["sops"]:
            variables |= {
                name: Variable(None, None) for part in ("data", "stringData") for name in holder[part].mapping
            }
        else:
            variables |= _variables(holder["data"])
    variables |= _variables(settings["substitute"])
    if (variables or has_unknown) and isinstance(inline := settings["substitute"].place, InObject):
        yield Substitute(variables, inline, has_unknown)


def _variables(pairs: Field) -> dict[str, Variable]:
    fields = {name: pairs[name] for name in pairs.mapping}
    return {n: Variable(f.text.replace("\n", ""), f.place) for n, f in fields.items() if isinstance(f.place, InObject)}


def _holder(declaration: Declaration, reference: Field) -> Field | None:
    named = Reference(reference["kind"].text, declaration.identity.namespace, reference["name"].text)
    return next(iter(declaration.find(named)), None) if named.name else None


def _common_metadata(spec: Field) -> Iterator[Stage]:
    common = spec["commonMetadata"]
    marks = {part: common[part].mapping for part in ("labels", "annotations") if common[part]}
    if marks and isinstance(common.place, InObject):
        yield CommonMetadata(common.place, marks)


def _chart(declaration: Declaration) -> tuple[Helm, Message | None]:
    """Returns the chart with its own values, and what pins it if it is in this repo."""
    spec, namespace = declaration.spec, declaration.identity.namespace
    template, reference = spec["chart"]["spec"], spec["chartRef"]
    if reference["kind"].text == "OCIRepository":
        return Helm(_oci_chart(_required(declaration, reference, namespace))), None
    if reference["kind"].text == "HelmChart":
        template, namespace = _required(declaration, reference, namespace), reference["namespace"].text or namespace
    is_artifact = reference["kind"].text == "ExternalArtifact"
    source = reference if is_artifact else template["sourceRef"]
    files = [one.text for one in template["valuesFiles"]]
    is_optional = bool(template["ignoreMissingValuesFiles"])
    if source["kind"].text == "HelmRepository":
        address = _required(declaration, source, namespace)["url"].text.rstrip("/")
        remote = RemoteChart(address, template["chart"].text, template["version"].text.removeprefix("*"))
        packed = tuple(PackedLayer(joined(".", file), is_optional, writable=False) for file in files)
        return Helm(remote, packed, replaces_defaults=bool(files)), None
    checkout = _checkout(declaration, source, namespace)
    folder = declaration.folder(checkout.path(template["chart"].text))
    # By default Flux packages a chart anew only when its version moves, so an edit to its files would have no effect.
    writable = is_artifact or template["reconcileStrategy"].text == "Revision"
    listed: list[Layer] = [FileLayer(checkout.path(file), is_optional=is_optional, writable=writable) for file in files]
    layers = tuple(listed or pipelines.own_values(folder, writable=writable))
    return Helm(folder, layers, files_are_writable=writable), checkout.pinned


def _required(declaration: Declaration, reference: Field, namespace: str) -> Field:
    if (spec := _referred(declaration, reference, namespace)) is None:
        raise Failure("render_failed.no_source_object", kind=reference["kind"].text, name=reference["name"].text)
    return spec


def _oci_chart(spec: Field) -> RemoteChart:
    repository, _, name = spec["url"].text.rstrip("/").rpartition("/")
    ref = spec["ref"]
    if ref["digest"]:
        return RemoteChart(repository, name, ref["tag"].text, ref["digest"].text)
    if ref["semver"]:
        return RemoteChart(repository, name, ref["semver"].text, tag_filter=ref["semverFilter"].text)
    return RemoteChart(repository, name, ref["tag"].text or "latest", is_tag=True)


def _values(declaration: Declaration) -> Iterator[Layer]:
    inline, parameters = declaration.spec["values"], []
    for reference in declaration.spec["valuesFrom"]:
        name, holder = f"{reference['kind'].text} {reference['name'].text}", _holder(declaration, reference)
        is_known = holder is not None and reference["kind"].text == "ConfigMap" and not holder["sops"]
        held = holder["data"][reference["valuesKey"].text or "values.yaml"] if holder and is_known else None
        if held is not None and held.value is ABSENT:
            if not reference["optional"]:
                raise Failure("render_failed.no_values_key", name=name, key=held.place.path[-1])
        elif path := reference["targetPath"].text:
            parameters.append(_at_path(path, held, name))
        else:
            yield UnknownLayer(name, writable=False) if held is None else InlineLayer(held.text, held.place)
    yield InlineLayer(inline.mapping, inline.place)
    yield from (one for one in parameters if value_at(inline.value, one.path) is ABSENT or "[" in one.name)


def _at_path(path: str, held: Field | None, holder: str) -> Parameter:
    """Returns the parameter for a `valuesFrom` entry with a `targetPath`.

    What only the cluster knows becomes a placeholder, which is neither drift nor ever written over.
    """
    if held is None:
        return Parameter(path, f"${{{holder.replace(' ', '-')}}}", None, "set-string", writable=False)
    is_quoted = len(held.text) > 1 and held.text[0] == held.text[-1] and held.text[0] in "'\""
    if is_quoted:
        return Parameter(path, held.text.strip("'\""), held.place, "set-string", writable=False)
    return Parameter(path, held.text, held.place)


def _shortened(name: str) -> str:
    if len(name) <= _LONGEST_RELEASE_NAME:
        return name
    return f"{name[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"

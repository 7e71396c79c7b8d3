"""The sources of a binding without entries: what lies in its scope, rendered as the repo's declarations say."""

import importlib
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from app.engine.sources import stated, whole_repo
from app.engine.sources.declaration import Reference
from app.engine.sources.discovered import Discovered
from app.engine.sources.graph import Graph, Rules
from app.engine.stage import Found, Source
from app.engine.stages.plain import Directory, Plain
from app.engine.workspace import KUSTOMIZATION_NAMES, Workspace, is_under
from app.kube import Obj, objects_in
from app.messages import Failure

MAX_FILES = 50_000
_FLUX_SOURCE = re.compile(rb"source\.toolkit\.fluxcd\.io/v")


def discover(workspace: Workspace) -> Discovered:
    """Returns the charts, kustomization roots and plain folders in scope. Renders nothing."""
    key = ("discovered", workspace.tree.key, repr(workspace.scope))
    return workspace.tools.cache.get(key, lambda: _discover(workspace), 40 * len(workspace.tree.blobs))


def graph_of(workspace: Workspace, earlier: Graph | None, declared: Sequence[Source]) -> Graph:
    """Returns the graph of a binding without entries.

    `declared` are the deployments anywhere in the repo. Each takes the place of the folders that it reads.
    """
    counted = _for_this_namespace(workspace, [one for source in declared for one in _admit(workspace, source)])
    from_outside = [source for source in counted if source.declaration and not source.declaration.in_scope]
    found = (rest for source in discover(workspace).sources if (rest := _not_deployed_by(workspace, counted, source)))
    starts = [*found, *(source for source in from_outside if source.parent not in from_outside)]
    return Graph.of(workspace, starts, Rules(_admit, look_further=_anywhere), earlier)


def _discover(workspace: Workspace) -> Discovered:
    """Charts claim their files first, then kustomizations. What is left are plain manifests."""
    if (count := sum(map(workspace.in_scope, workspace.tree.blobs))) > MAX_FILES:
        raise Failure("limit.files", count=count, limit=MAX_FILES)
    has_charts = workspace.folders_with("Chart.yaml") or any(settings.chart for settings in workspace.scope.sources)
    modules = (
        ["charts"] * bool(has_charts) + ["roots"] * bool(workspace.folders_with(*KUSTOMIZATION_NAMES)) + ["folders"]
    )
    everything = Discovered()
    for module in modules:
        found = importlib.import_module(f"app.engine.sources.{module}").discover(workspace, everything.claimed)
        read = (source.files for source in found.sources if module != "charts")
        everything = Discovered(
            [*everything.sources, *found.sources],
            frozenset(everything.claimed).union(found.claimed, *read),
            [*everything.notes, *found.notes],
            [*everything.unused, *found.unused],
        )
    return everything


def _admit(workspace: Workspace, source: Source) -> list[Source]:
    """Returns the part of a declared source that lies in scope. A remote chart's release lies where it is declared."""
    if source.declaration is None or stated.is_replaced(workspace, source):
        return []
    if source.layout == "applicationset":
        return [source] if source.declaration.in_scope and workspace.scope.addresses else []
    if not source.has_folder:
        is_release = source.layout == "helm" or source.declaration.identity.kind == "HelmRelease"
        return [source] if is_release and (source.declaration.in_scope or _reads_the_scope(workspace, source)) else []
    if not workspace.scope.addresses:
        return []
    if workspace.in_scope(source.path):
        return [source]
    if source.layout == "helm":
        return [source] if source.declaration.in_scope or _reads_the_scope(workspace, source) else []
    narrowed = _narrowed(workspace, source) if is_under(workspace.top_of(source.path), source.path) else ()
    return [one for one in (one.with_files(workspace) for one in narrowed) if _reads_the_scope(workspace, one)]


def _reads_the_scope(workspace: Workspace, source: Source) -> bool:
    return any(workspace.in_scope(file) for file in source.files - source.incidental if workspace.is_file(file))


def _narrowed(workspace: Workspace, source: Source) -> Iterator[Source]:
    """Yields what a deployment of a folder above the scope makes of the scope. A kustomization there is not built."""
    (first, *later), top = source.stages or [None], workspace.top_of(source.path)
    bare = replace(source, files=frozenset(), incidental=frozenset())
    if isinstance(first, Plain) and isinstance(first.manifests, Directory):
        yield replace(bare, stages=(Plain(replace(first.manifests, within=top)), *later))
    elif source.layout == "kustomize":
        from app.engine.sources import roots
        from app.engine.stages.kustomize.stage import Kustomize

        if isinstance(first, Kustomize) and first.listing:
            yield replace(bare, stages=(replace(first, listing=replace(first.listing, within=top)), *later))
        elif isinstance(first, Kustomize):
            for root in (root for root in roots.in_scope(workspace) if root.top == source.path):
                stages = (replace(first, root=root), *later)
                yield replace(bare, id=f"{source.id} {root}", stages=stages)


def _for_this_namespace(workspace: Workspace, sources: list[Source]) -> list[Source]:
    """Leaves out a folder's other deployments, where one of them is for the binding's only namespace."""
    scope = workspace.scope
    here = {source.path for source in sources if scope.namespace_is_stated and source.namespace == scope.namespace}

    def is_elsewhere(source: Source) -> bool:
        is_outside = source.declaration is not None and not source.declaration.in_scope
        return is_outside and source.path in here and source.namespace not in (None, scope.namespace)

    return [source for source in sources if not is_elsewhere(source)]


def _not_deployed_by(workspace: Workspace, declared: Sequence[Source], found: Source) -> Source | None:
    """Returns what is left of a source that was found in scope, if anything is."""
    near = [one for one in declared if is_under(found.path, one.path) and one.lineage[0].files != found.files]
    covering = [one for one in near if whole_repo.covers(one, found)]
    if found.layout == "helm" and workspace.settings(found.path)[0] in workspace.scope.sources:
        used = (stated.settings_for(workspace, one) for one in covering)
        return None if any(s and _is_of(s.release, s.namespace, found) for s in used) else found
    if not covering or found.layout != "plain" or any(one.problem for one in covering):
        return None if covering else found
    left = found.files.difference(*(one.files for one in covering))
    return replace(found, stages=(Plain(left),), files=left) if left else None


def _is_of(release: str | None, namespace: str | None, source: Source) -> bool:
    return (release, namespace) == (source.stages[0].settings().get("release"), source.namespace)


def _anywhere(workspace: Workspace, reference: Reference) -> list[Found]:
    """Returns Flux's source objects from outside the scope, as their files spell them."""
    if not reference.kind.endswith(("Repository", "HelmChart")):
        return []
    return [
        Found(source, source.declare(workspace, obj, file))
        for file, obj in _flux_sources(workspace.unedited).get((reference.kind, reference.name), ())
        if obj["metadata"].get("namespace", reference.namespace) == reference.namespace
        for source in [Source(file, file, file)]
    ]


def _flux_sources(workspace: Workspace) -> dict[tuple[str, str], list[tuple[str, Obj]]]:
    def read() -> dict[tuple[str, str], list[tuple[str, Obj]]]:
        index: dict[tuple[str, str], list[tuple[str, Obj]]] = {}
        for file in workspace.tree.paths_from(""):
            with suppress(Failure):
                is_of_interest = file.endswith((".yaml", ".yml")) and workspace.mentions(file, _FLUX_SOURCE)
                for document in workspace.documents(file) if is_of_interest else ():
                    for _, obj in objects_in(document):
                        index.setdefault((obj["kind"], obj["metadata"]["name"]), []).append((file, obj))
        return index

    return workspace.tools.cache.get(("flux sources", workspace.tree.key), read, 40 * len(workspace.tree.blobs))

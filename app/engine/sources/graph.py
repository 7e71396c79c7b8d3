"""The graph of sources: render, read the declarations that came out, add their sources, and repeat.

A graph for other files, be it an edit or a later commit, is made from an earlier one. Only the sources that read a
changed file are rendered again, and only the declarations that changed are read again.
"""

import importlib
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import NamedTuple

from app.engine.addresses import IN_CLUSTER_NAME
from app.engine.cache import TransientError
from app.engine.sources import stated
from app.engine.sources.declaration import Declaration, Reference
from app.engine.stage import Declared, Found, Render, Source
from app.engine.tree import Blob
from app.engine.workspace import Uses, Workspace, is_under
from app.kube import Identity
from app.messages import Failure, Message, message

MAX_DEPTH = 20
MAX_SOURCES = 20_000
_MAX_ROUNDS = 5 * MAX_DEPTH  # declarations could go on changing each other's inputs
_READERS = {
    ("argoproj.io", "Application"): ("argocd", "application"),
    ("argoproj.io", "ApplicationSet"): ("argocd", "application_set"),
    ("kustomize.toolkit.fluxcd.io", "Kustomization"): ("flux", "kustomization"),
    ("helm.toolkit.fluxcd.io", "HelmRelease"): ("flux", "helm_release"),
}
_NO_LINK = Blob("", 0)
_REFERRED_TO = ("ConfigMap", "Secret")  # besides Flux's own kinds


@dataclass(frozen=True)
class Rules:
    """What a graph makes of the sources that it meets."""

    admit: Callable[[Workspace, Source], Sequence[Source]] = lambda _workspace, source: [source]
    renders_now: Callable[[Workspace, Source], bool] = lambda _workspace, _source: True  # others wait until asked for
    look_further: Callable[[Workspace, Reference], Sequence[Found]] = lambda _workspace, _reference: ()


@dataclass(eq=False)
class _Node:
    """What a source renders. Graphs share it for as long as nothing that decides it changes."""

    result: Render | Failure | None = None
    uses: Uses = field(default_factory=Uses)

    @cached_property
    def of_interest(self) -> list[Declared]:
        """Returns the declarations, and the objects that one may refer to."""
        objects = self.result.objects if isinstance(self.result, Render) else ()
        return [d for d in objects if d.identity[:2] in _READERS or _may_be_referred_to(d.identity)]


@dataclass(frozen=True)
class _Reading:
    """What a declaration gave, and all that this rests on."""

    declared: Declared
    parent: Source
    references: Mapping[Reference, Sequence[Found]]
    sources: Sequence[Source]

    @property
    def waits(self) -> bool:
        """Returns whether an object that it refers to may yet come out of another source."""
        return not all(self.references.values())


class _Takeover(NamedTuple):
    """A reconciler often manages the folder that it starts from.

    The declared source then knows better how that folder is rendered, so it takes those files over from the start.
    """

    manager: str  # the id of that source
    declaration: Identity  # the one that leads from the start to it, and is still followed
    files: Set[str]


@dataclass(eq=False)
class Graph:
    workspace: Workspace
    starts: Sequence[Source]
    rules: Rules = field(default_factory=Rules)
    sources: dict[str, Source] = field(default_factory=dict)  # by id, parents first
    _nodes: dict[str, tuple[Source, _Node]] = field(default_factory=dict)
    _readings: dict[tuple[str, Identity, str], _Reading] = field(default_factory=dict)
    _takeovers: dict[str, _Takeover] = field(default_factory=dict)  # by the start's id

    @classmethod
    def of(
        cls, workspace: Workspace, starts: Sequence[Source], rules: Rules, earlier: "Graph | None" = None
    ) -> "Graph":
        """Renders the starts and all that they declare.

        Raises `Failure("limit…")` for too many sources. All else that goes wrong is one source's failure.
        """
        graph = cls(workspace, starts, rules)
        changed = {path for path, _ in earlier.workspace.tree.key ^ workspace.tree.key} if earlier else set()
        moved = earlier._moved(workspace, changed) if earlier else set()
        if earlier and not any(
            tree.blobs.get(p, _NO_LINK).is_link for p in moved for tree in (earlier.workspace.tree, workspace.tree)
        ):
            graph._reuse(earlier, changed, moved)
            holds = _holding(workspace)
            graph._nodes = {id: known for id, known in graph._nodes.items() if holds(known[1])}
            graph._readings = {} if moved else graph._readings  # any declaration may name a file that came or went
        return graph._complete()

    def edited(self, workspace: Workspace, more_starts: Sequence[Source] = ()) -> "Graph":
        """Returns the graph after a workspace's edits."""
        before, after = self.workspace.tree.blobs, workspace.tree.blobs
        changed = {path for path in {*self.workspace.edits, *workspace.edits} if before.get(path) != after.get(path)}
        starts = list(dict.fromkeys([*self.starts, *(start for start in more_starts if start.id not in self.sources)]))
        if not changed and len(starts) == len(self.starts):
            return self
        moved = self._moved(workspace, changed)
        starts = [start.with_files(workspace) if _is_affected(start, changed, moved) else start for start in starts]
        graph = Graph(workspace, starts, self.rules)
        graph._reuse(self, changed, moved)
        return graph._complete()

    def result(self, source: Source) -> Render:
        """Returns all that the source renders. Raises `Failure` if it does not."""
        if source.id not in self.sources or source.excluded:
            return Render()
        source, node = self._nodes[source.id]
        if node.result is None:
            self._render(source, node)
        if isinstance(node.result, Failure):
            raise type(node.result).of(node.result.message)
        return node.result or Render()

    def render_of(self, source: Source) -> Render:
        """Returns the objects for which the source has the last word. Raises `Failure` if it does not render."""
        render, files = self.result(source), self._taken_over(source)
        return replace(render, objects=[d for d in render.objects if d.file not in files]) if files else render

    def differs_from(self, other: "Graph") -> list[Source]:
        """Returns the sources of either graph that may render something else in the other."""
        both = other.sources | self.sources
        return [s for id, s in both.items() if not s.excluded and self._node(id) is not other._node(id)]

    @cached_property
    def renders(self) -> dict[Source, Render]:
        return {source: self.render_of(source) for source, result in self._results() if isinstance(result, Render)}

    @cached_property
    def failures(self) -> dict[Source, Message]:
        return {source: result.message for source, result in self._results() if isinstance(result, Failure)}

    @cached_property
    def by_name(self) -> dict[tuple[str, str], list[Found]]:
        """Returns the objects for the bound cluster, by kind and name."""
        index: dict[tuple[str, str], list[Found]] = {}
        for source, render in self.renders.items():
            for declared in render.objects if source.deploys else ():
                index.setdefault((declared.identity.kind, declared.identity.name), []).append(Found(source, declared))
        return index

    @cached_property
    def deployed(self) -> dict[str, list[Found]]:
        """Returns the objects for the bound cluster, by kind."""
        index: dict[str, list[Found]] = {}
        for (kind, _), found in self.by_name.items():
            index.setdefault(kind, []).extend(found)
        return index

    @cached_property
    def readers(self) -> dict[str, list[Source]]:
        """Returns the sources that read each file, excluded ones too."""
        readers: dict[str, list[Source]] = {}
        for source in self.sources.values():
            for path in source.files - self._taken_over(source):
                readers.setdefault(path, []).append(source)
        return readers

    def holds_for(self, workspace: Workspace) -> bool:
        """Returns whether making a graph for that workspace would give this one again."""
        nodes = filter(None, map(self._node, self.sources))
        return self.workspace.tree.key == workspace.tree.key and all(map(_holding(workspace), nodes))

    def _taken_over(self, start: Source) -> Set[str]:
        return self._takeovers[start.id].files if start.id in self._takeovers else frozenset()

    def _node(self, id: str) -> _Node | None:
        return self._nodes[id][1] if id in self.sources and id in self._nodes else None

    def _results(self) -> Iterator[tuple[Source, Render | Failure | None]]:
        return ((source, self._nodes[id][1].result) for id, source in self.sources.items() if not source.excluded)

    def _moved(self, workspace: Workspace, changed: Set[str]) -> set[str]:
        """Returns the changed files that came or went, or that decide which files a folder gives."""
        before, after = self.workspace.tree.blobs, workspace.tree.blobs
        kept = (path for path in changed if path in before and path in after and not path.endswith(".sourceignore"))
        return {*changed} - {path for path in kept if not before[path].is_link and not after[path].is_link}

    def _reuse(self, earlier: "Graph", changed: Set[str], moved: Set[str]) -> None:
        self.sources, self._takeovers = earlier.sources, earlier._takeovers
        stale = {id for id, source in earlier.sources.items() if _is_affected(source, changed, moved)}
        self._nodes = {id: earlier._nodes[id] for id in earlier.sources.keys() - stale if id in earlier._nodes}
        for key, reading in earlier._readings.items():
            is_kept = all(source.id in earlier.sources and source.id not in stale for source in reading.sources)
            if key[0] in earlier.sources and is_kept and (reading.sources or not changed):
                self._readings[key] = reading

    def _complete(self) -> "Graph":
        for _ in range(_MAX_ROUNDS):
            before = self.sources.keys(), self._takeovers
            waiting = self._walk()
            is_settled = before == (self.sources.keys(), self._takeovers)
            due = [source for source in self.sources.values() if not source.excluded and not self._is_current(source)]
            if not due and is_settled:
                return self
            self._render_all([source for source in due if source.id not in waiting] or (due if is_settled else []))
        raise Failure("limit.unsettled")

    def _is_current(self, source: Source) -> bool:
        earlier = self._nodes.get(source.id)
        return earlier is not None and (earlier[0] is source or earlier[0].renders_like(source))

    def _walk(self) -> set[str]:
        """Finds the sources anew, as far as the renders so far lead. Returns those that wait for an object."""
        index = _Index(self, list(self.sources.values()))
        sources, waiting, takeovers = list(self.starts), set[str](), dict[str, _Takeover]()
        for source in sources:  # grows on the way
            if not self._is_current(source):  # until it is rendered again, it keeps what it took over
                takeovers |= {start: one for start, one in self._takeovers.items() if one.manager == source.id}
                continue
            for declared in self._declarations_of(source):
                first = next((one for one in source.lineage if _is_declared_by(one, declared)), None)
                if (
                    first
                    and first.declaration
                    and first.declaration.file == declared.file
                    and first.parent in self.starts
                ):
                    takeovers[first.declaration.source] = _Takeover(source.id, first.declaration.identity, source.files)
                elif first is not source:
                    reading = self._read(source, declared, index)
                    sources += reading.sources
                    waiting.update(child.id for child in reading.sources if reading.waits)
            if len(sources) > MAX_SOURCES:
                raise Failure("limit.sources", limit=MAX_SOURCES)
        self.sources, self._takeovers = {source.id: source for source in sources}, takeovers
        return waiting

    def _declarations_of(self, source: Source) -> list[Declared]:
        if source.excluded or (not source.deploys and source.destination not in ("", IN_CLUSTER_NAME)):
            return []  # another cluster's reconciler reads those
        takeover = self._takeovers.get(source.id)
        found = (declared for declared in self._nodes[source.id][1].of_interest if declared.identity[:2] in _READERS)
        return [d for d in found if not takeover or d.file not in takeover.files or d.identity == takeover.declaration]

    def _read(self, parent: Source, declared: Declared, index: "_Index") -> _Reading:
        key = parent.id, declared.identity, declared.file
        if (known := self._readings.get(key)) and _still_holds(known, parent, declared, index):
            return known
        declaration = Declaration(self.workspace, parent, Found(parent, declared), index.find)
        if any(_is_declared_by(one, declared) for one in parent.lineage):
            found = [declaration.not_followed(message("not_declared.circle"))]
        elif len(parent.lineage) > MAX_DEPTH:
            found = [declaration.not_followed(message("limit.depth", limit=MAX_DEPTH))]
        else:
            module, function = _READERS[declared.identity[:2]]
            found = list(getattr(importlib.import_module(f"app.engine.sources.{module}"), function)(declaration))
        own = (stated.overridden(self.workspace, source) for source in found)
        admitted = [source for one in own for source in self.rules.admit(self.workspace, one)]
        self._readings[key] = _Reading(declared, parent, declaration.references, admitted)
        return self._readings[key]

    def _render_all(self, sources: list[Source]) -> None:
        nodes = [(source, _Node()) for source in sources]
        now = [pair for pair in nodes if pair[0].problem or self.rules.renders_now(self.workspace, pair[0])]
        slow = [pair for pair in now if pair[0].layout != "plain"]
        if len(slow) > 1:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
                for done, _ in enumerate(pool.map(lambda pair: self._render(*pair), slow), 1):
                    self.workspace.tools.progress(len(self.sources) - len(slow) + done, len(self.sources))
        for source, node in (pair for pair in now if pair[1].result is None):
            self._render(source, node)
        self._nodes |= {source.id: (source, node) for source, node in nodes}

    def _render(self, source: Source, node: _Node) -> None:
        workspace, scope = replace(self.workspace, uses=node.uses), self.workspace.scope
        if scope.offline and not source.mounts.isdisjoint(scope.offline):
            workspace = replace(workspace, scope=replace(scope, allow_network=False))
        try:
            node.result = Failure.of(source.problem) if source.problem else source.render(workspace)
        except Failure as failure:
            node.result = type(failure).of(failure.message)  # without its traceback
            if isinstance(failure, TransientError) and failure.message.code == "limit":
                node.uses.gave_up_at = time.monotonic()
            elif isinstance(failure, TransientError):
                node.uses.is_complete = False


@dataclass
class _Index:
    """Finds the objects that declarations refer to, among what has been rendered so far."""

    graph: Graph
    sources: list[Source]

    @cached_property
    def _objects(self) -> dict[Reference, list[Found]]:
        index: dict[Reference, list[Found]] = {}
        for source in self.sources:
            _, node = self.graph._nodes.get(source.id, (source, None))
            for declared in node.of_interest if node and node.result else ():
                _, kind, namespace, name = declared.identity
                for key in (Reference(kind, namespace, name), Reference(kind, namespace)):
                    index.setdefault(key, []).append(Found(source, declared))
        return index

    def find(self, reference: Reference, asking: Source) -> Sequence[Found]:
        """Of several clusters' namesakes, returns those that come from the same start. The deepest comes first."""
        found = self._objects.get(reference, [])
        start = asking.lineage[0]
        near = [one for one in found if one.source.lineage[0] == start]
        if not near and len({repr(one.declared.obj) for one in found}) > 1 and reference.name:
            return ()
        deepest = sorted(near or found, key=lambda one: -len(one.source.lineage))
        return deepest or self.graph.rules.look_further(self.graph.workspace, reference)


def _holding(workspace: Workspace) -> Callable[[_Node], bool]:
    """Returns the test of whether a render can stand. It asks each renderer for its version only once."""
    version_of: Callable[..., str] = cache(lambda renderer: renderer.version())
    return lambda node: node.uses.still_hold(workspace.retry_after, version_of)


def _may_be_referred_to(identity: Identity) -> bool:
    return identity.group.endswith(".fluxcd.io") or (not identity.group and identity.kind in _REFERRED_TO)


def _is_affected(source: Source, changed: Set[str], moved: Set[str]) -> bool:
    watched = source.watches
    has_news = watched is not None and any(is_under(path, watched) for path in moved)
    return has_news or not changed.isdisjoint(source.files)


def _is_declared_by(source: Source, declared: Declared) -> bool:
    """Returns whether this object is the source's declaration.

    A start may put the declaration into another default namespace than the source that manages it.
    """
    if source.declaration is None:
        return False
    own, other = source.declaration.identity, declared.identity
    is_unplaced = source.declaration.file == declared.file and not declared.obj["metadata"].get("namespace")
    return own == other or (is_unplaced and own._replace(namespace="") == other._replace(namespace=""))


def _still_holds(reading: _Reading, parent: Source, declared: Declared, index: _Index) -> bool:
    def alike(a: Declared, b: Declared) -> bool:
        return a.obj is b.obj or repr(a.obj) == repr(b.obj)

    def inherited(source: Source) -> tuple[object, ...]:
        return source.path, source.pinned, source.deploys, source.destination, source.entry, source.declaration

    def finds_the_same(reference: Reference, before: Sequence[Found]) -> bool:
        now = index.find(reference, parent)
        pairs = zip(before, now, strict=False)
        return len(before) == len(now) and all(a.source == b.source and alike(a.declared, b.declared) for a, b in pairs)

    is_same = alike(reading.declared, declared) and inherited(reading.parent) == inherited(parent)
    return is_same and all(finds_the_same(*pair) for pair in reading.references.items())

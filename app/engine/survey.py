"""What a scope declares: its sources, and every object that they render."""

import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property

from app.engine.scope import Entry, Scope
from app.engine.sources import entries, in_scope, whole_repo
from app.engine.sources.discovered import Discovered
from app.engine.sources.graph import Graph
from app.engine.stage import Found, Render, Source
from app.engine.tools import Tools
from app.engine.tree import Tree
from app.engine.volatile import Volatile, volatile
from app.engine.workspace import Workspace
from app.kube import FieldPath, Identity
from app.kube.identity import is_meant
from app.messages import Failure, Message

RETRY_SECONDS = 60  # for callers that need a source which ran out of time or memory


@dataclass(frozen=True)
class Survey:
    workspace: Workspace
    graph: Graph
    discovered: Discovered = field(default_factory=Discovered)
    _volatile: dict[Source, Volatile] = field(default_factory=dict)

    @property
    def sources(self) -> Sequence[Source]:
        """Returns them all, parents first: also excluded ones, other clusters' and those that cannot be followed."""
        return list(self.graph.sources.values())

    @property
    def failures(self) -> Mapping[Source, Message]:
        return self.graph.failures

    @property
    def objects(self) -> Iterator[Found]:
        """Yields what the bound cluster should hold."""
        deployed = ((source, render) for source, render in self.graph.renders.items() if source.deploys)
        return (Found(source, declared) for source, render in deployed for declared in render.objects)

    @property
    def notes(self) -> list[Message]:
        """Returns what could not be read: files, and whole sources."""
        return [*self.discovered.notes, *(failure_note(source, why) for source, why in self.unread.items())]

    @cached_property
    def unread(self) -> dict[Source, Message]:
        """Returns the sources whose objects for the bound cluster should be known, and are not."""
        is_for_us = {
            s: s.deploys or (s.entry is not None and s.layout == "applicationset") or not s.declaration
            for s in self.failures
        }
        return {s: why for s, why in self.failures.items() if why.code != "not_declared" and is_for_us[s]}

    @cached_property
    def others(self) -> "Survey":
        """Returns the repo's deployments, as far as they are not the bound cluster's entries and what those lead to."""
        known = [source for source in self.sources if source.has_folder] if self.workspace.scope.entries else []
        return Survey(self.workspace, _whole_repo(self.workspace, known))

    @cached_property
    def foreign(self) -> frozenset[Source]:
        """Returns the sources among `others` that belong to another cluster."""
        own, starts = self.graph.sources, self.graph.starts
        if not self.workspace.scope.entries:
            known = {
                (source.declaration.identity, source.declaration.file) for source in own.values() if source.declaration
            }
            declared = (source for source in self.others.sources if source.declaration and source.id not in own)
            return frozenset(
                s
                for s in declared
                if s.declaration
                and not s.declaration.in_scope
                and (s.declaration.identity, s.declaration.file) not in known
            )
        ours = {source for source in self.others.sources if any(whole_repo.covers(source, start) for start in starts)}
        return frozenset(source for source in self.others.sources if ours.isdisjoint(source.lineage))

    def is_protected(self, foreign: Source) -> bool:
        """Returns whether an edit must leave another cluster's source as it is. From outside the scope it inherits."""
        return bool(self.workspace.scope.entries) and self.workspace.in_scope(foreign.lineage[0].path)

    def other_readers(self, source: Source, file: str) -> list[Source]:
        """Returns the deployments besides `source` that an edit of the file would reach, and must not."""
        own = self.graph.readers.get(file, ())
        foreign = self.others.graph.readers.get(file, ()) if self.workspace.scope.entries else ()
        readers = [*own, *(other for other in foreign if other in self.foreign and self.is_protected(other))]
        is_start = not source.declaration  # which may be taken over by the source that it declares
        active = (other for other in readers if other != source and not other.excluded and not other.pinned)
        return [
            o for o in active if file not in o.incidental and not (is_start and o.parent == source and source.entry)
        ]

    def why_outdated(self, source: Source) -> Message | None:
        """Returns the fault of a repo that the source's own files lie in, and of which there is only an old copy."""
        scope = self.workspace.scope
        return scope.why_unreachable(source.mounts) if scope.unreachable else None

    def render_of(self, source: Source) -> Render:
        """Returns nothing for a source that does not render."""
        try:
            return self.graph.render_of(source)
        except Failure:
            return Render()

    def of_kind(self, kind: str) -> Sequence[Found]:
        return self.graph.deployed.get(kind, ())

    def find(self, identity: Identity) -> list[Found]:
        return [found for found in self.namesakes(identity) if is_meant(found.declared.identity, identity)]

    def namesakes(self, identity: Identity) -> list[Found]:
        """Returns the objects of that kind and name in any namespace."""
        named = self.graph.by_name.get((identity.kind, identity.name), ())
        return [found for found in named if found.declared.identity.group == identity.group]

    def deciding_files(self, found: Found) -> list[str]:
        """Returns the files that have a say in an object: its own, then those of the declaration that deploys it."""
        source, files = found.source, self._files_in_stages(found)
        if source.declaration:
            files.append(source.declaration.file)
            values = (one for each in sorted(source.rests_on) if each.kind == "ConfigMap" for one in self.find(each))
            for one in (*self.find(source.declaration.identity), *values):
                files += self._files_in_stages(one) if one.source.entry == source.entry else ()
        return [file for file in dict.fromkeys(files) if self.workspace.is_file(file)]

    def _files_in_stages(self, found: Found) -> list[str]:
        render, files = self.graph.result(found.source), list[str]()
        identity, file = found.declared.identity, found.declared.file
        for back, stage in enumerate(reversed(found.source.stages)):
            own = render.back(back)
            # A later stage may have renamed it.
            kindred = [one for one in own.objects if one.file == file and one.identity.kind == identity.kind]
            named = [one for one in kindred if one.identity == identity]
            for declared in named or kindred[:1]:
                files[:0] = stage.deciding_files(self.workspace, own, declared)
        return [file, *files]

    def volatile(self, source: Source) -> Volatile:
        """Returns what differs between two renders of the source. May cost a render."""
        if source not in self._volatile:
            source = self.graph.sources.get(source.id, source)
            again = source.render(self.workspace, attempt=2) if any(s.may_vary for s in source.stages) else None
            self._volatile[source] = volatile(self.render_of(source), again)
        return self._volatile[source]

    def is_volatile(self, found: Found, path: FieldPath = ()) -> bool:
        """Returns whether this field is random, or, without a path, the object's very name."""
        return self.volatile(found.source).covers(found.declared, path)


def survey(tree: Tree, scope: Scope, tools: Tools, retry_after: float = math.inf) -> Survey:
    """Renders a scope. Raises `Failure("limit…")` if it is too large; all else that goes wrong is part of the answer.

    A source that ran out of time or memory is tried again when its files change, or after `retry_after` seconds.
    """
    workspace = Workspace(tree, scope, tools, retry_after=retry_after)
    if scope.entries:
        return Survey(workspace, _kept("entries", workspace, lambda last: entries.graph_of(workspace, last)))
    discovered = in_scope.discover(workspace)

    def graph(last: Graph | None) -> Graph:
        return in_scope.graph_of(workspace, last, list(_whole_repo(workspace).sources.values()))

    return Survey(workspace, _kept("in scope", workspace, graph), discovered)


def likely_entries(tree: Tree, scope: Scope, tools: Tools) -> list[Entry]:
    """Returns the folders, anywhere in the repo, that a reconciler may have been pointed at."""
    bare = Scope(addresses=scope.addresses, branch=scope.branch, further_repos=scope.further_repos)
    return whole_repo.entries(_whole_repo(Workspace(tree, bare.widened(), tools)))


def failure_note(source: Source, why: Message) -> Message:
    return why.leading_to("render_failed.source", source=source, file=why.params.get("file", source.path))


def _whole_repo(workspace: Workspace, known: Sequence[Source] = ()) -> Graph:
    if not workspace.scope.addresses and not workspace.scope.entries:  # no declaration can be told to mean this repo
        return Graph(workspace, ())
    return _kept("whole repo", workspace, lambda last: whole_repo.graph_of(workspace, last, known))


def _kept(name: str, workspace: Workspace, make: Callable[[Graph | None], Graph]) -> Graph:
    """Returns a graph that is made from the last one for this scope, so that a commit costs what it changed."""
    cache, key = workspace.tools.graphs, (name, repr(workspace.scope), workspace.tools.chart_access)

    def kept() -> Graph | None:
        return (cache.peek(key) or [None])[0]

    # Of several threads that find nothing, one reads the repo and the others wait for it.
    with nullcontext() if kept() else cache.get(("lock", key), threading.Lock):
        if (last := kept()) and last.holds_for(workspace):
            return last
        graph, blobs = make(last), workspace.tree.blobs
        cache.put(key, graph, sum(blobs[path].size for path in graph.readers if path in blobs))
        return graph

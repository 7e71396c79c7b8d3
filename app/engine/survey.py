"""What a scope declares: its sources, and every object that they render."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from app.engine import scope as scopes
from app.engine.cache import TransientError
from app.engine.layout import Declared, Render, Source
from app.engine.layouts import layout_named, layouts_in_use
from app.engine.scope import Scope
from app.engine.tools import Tools
from app.engine.tree import Tree
from app.engine.volatile import Volatile, volatile
from app.engine.workspace import Workspace, is_under
from app.kube import FieldPath, Identity
from app.kube.identity import is_meant
from app.messages import Failure, Message

MAX_FILES = 50_000


class Found(NamedTuple):
    source: Source
    declared: Declared  # with `identity`, `obj` and `file`


@dataclass(frozen=True)
class Sources:
    all: Sequence[Source]  # excluded ones too
    layouts: Sequence[scopes.Layout]
    notes: Sequence[Message]
    unused: Sequence[str]

    @cached_property
    def readers(self) -> dict[str, list[Source]]:
        readers: dict[str, list[Source]] = {}
        for source in self.all:
            for path in source.files:
                readers.setdefault(path, []).append(source)
        return readers


@dataclass(frozen=True)
class Renders:
    of: Mapping[Source, Render]
    failures: Mapping[Source, Message]
    lasting: bool  # whether the same input would give the same again

    @cached_property
    def by_name(self) -> dict[tuple[str, str], list[Found]]:
        index: dict[tuple[str, str], list[Found]] = {}
        for source, render in self.of.items():
            for declared in render.objects:
                index.setdefault((declared.identity.kind, declared.identity.name), []).append(Found(source, declared))
        return index

    @cached_property
    def by_kind(self) -> dict[str, list[Found]]:
        index: dict[str, list[Found]] = {}
        for (kind, _), found in self.by_name.items():
            index.setdefault(kind, []).extend(found)
        return index


@dataclass(frozen=True)
class Survey:
    workspace: Workspace
    discovered: Sources
    renders: Renders
    _volatile: dict[Source, Volatile] = field(default_factory=dict)

    @property
    def sources(self) -> Sequence[Source]:
        """Each with its `layout`, `path` and `settings`; excluded ones too."""
        return self.discovered.all

    @property
    def failures(self) -> Mapping[Source, Message]:
        return self.renders.failures

    @property
    def objects(self) -> Iterator[Found]:
        return (Found(source, declared) for source, render in self.renders.of.items() for declared in render.objects)

    @property
    def notes(self) -> list[Message]:
        """What could not be read: files, and whole sources."""
        failed = [
            why.leading_to("render_failed.source", source=s, file=why.params.get("file", s.path))
            for s, why in self.failures.items()
        ]
        return [*self.discovered.notes, *failed]

    def render_of(self, source: Source) -> Render:
        return self.renders.of.get(source, Render())

    def find(self, identity: Identity) -> list[Found]:
        return [found for found in self.namesakes(identity) if is_meant(found.declared.identity, identity)]

    def namesakes(self, identity: Identity) -> list[Found]:
        """In any namespace."""
        named = self.renders.by_name.get((identity.kind, identity.name), ())
        return [found for found in named if found.declared.identity.group == identity.group]

    def volatile(self, source: Source) -> Volatile:
        """What differs between two renders of the source. May cost a render."""
        if source not in self._volatile:
            again = layout_named(source.layout).render_again(self.workspace, source)
            self._volatile[source] = volatile(self.render_of(source), again)
        return self._volatile[source]

    def is_volatile(self, found: Found, path: FieldPath = ()) -> bool:
        """Whether this field is random, or, without a path, the object's very name."""
        return self.volatile(found.source).covers(found.declared, path)


def survey(tree: Tree, scope: Scope, tools: Tools) -> Survey:
    """Raises `Failure("limit…")` for too large a scope. All else that goes wrong is part of the answer."""
    workspace = Workspace(tree, scope, tools)
    sources = sources_in(workspace)
    return Survey(workspace, sources, _renders(workspace, sources))


def sources_in(workspace: Workspace) -> Sources:
    """Renders nothing."""
    key = (frozenset(workspace.tree.blobs.items()), repr(workspace.scope))
    return workspace.tools.cache.get(("sources", key), lambda: _discover(workspace), 40 * len(workspace.tree.blobs))


def _discover(workspace: Workspace) -> Sources:
    if (count := sum(is_under(path, workspace.top) for path in workspace.tree.blobs)) > MAX_FILES:
        raise Failure("limit.files", count=count, limit=MAX_FILES)
    layouts = layouts_in_use(workspace)
    sources: list[Source] = []
    notes: list[Message] = []
    unused: list[str] = []
    claimed: frozenset[str] = frozenset()
    for name in layouts:
        discovery = layout_named(name).discover(workspace, claimed)
        sources += discovery.sources
        notes += discovery.notes
        unused += sorted(discovery.unused)
        claimed = claimed.union(discovery.claimed, *(source.files - discovery.shared for source in discovery.sources))
    return Sources(sources, layouts, notes, unused)


def _renders(workspace: Workspace, sources: Sources) -> Renders:
    active = [source for source in sources.all if not source.settings.exclude]
    try:
        versions = [layout_named(name).version(workspace) for name in sorted({source.layout for source in active})]
    except Failure:
        return _render_all(workspace, active)  # each source of that layout reports the missing program
    key = ("renders", tuple(active), *versions)
    if entry := workspace.tools.cache.peek(key):
        cached: Renders = entry[0]
        return cached
    renders = _render_all(workspace, active)
    if renders.lasting:
        workspace.tools.cache.put(key, renders, sum(_weight(workspace, source) for source in active))
    return renders


def _weight(workspace: Workspace, source: Source) -> int:
    return sum(blob.size for path in source.files if (blob := workspace.tree.blobs.get(path)))


def _render_all(workspace: Workspace, sources: list[Source]) -> Renders:
    results = {source: _attempt(workspace, source) for source in sources if source.layout == "plain"}
    results |= _attempt_in_threads(workspace, [source for source in sources if source not in results])
    networked = workspace.scope.allow_network and any(source.layout != "plain" for source in sources)
    return Renders(
        {source: result for source, result in results.items() if isinstance(result, Render)},
        {source: result.message for source, result in results.items() if isinstance(result, Failure)},
        lasting=not networked and not any(isinstance(result, TransientError) for result in results.values()),
    )


def _attempt_in_threads(workspace: Workspace, sources: list[Source]) -> dict[Source, Render | Failure]:
    if len(sources) < 2:
        return {source: _attempt(workspace, source) for source in sources}
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return dict(zip(sources, pool.map(lambda source: _attempt(workspace, source), sources), strict=True))


def _attempt(workspace: Workspace, source: Source) -> Render | Failure:
    try:
        return layout_named(source.layout).render(workspace, source)
    except Failure as failure:
        return failure

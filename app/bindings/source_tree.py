"""Describes a survey's sources as a tree, and cuts that into pages."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from app.bindings.checkouts import Checkouts
from app.bindings.findings import RepoFinding, SourceFinding, SourceTree
from app.bindings.models import Binding
from app.engine import addresses, mounts
from app.engine.stage import Source
from app.engine.survey import Survey
from app.platform.inputs import Input, Line

PAGE_SIZE = 50
_NAME_A_REPO = ("not_declared.other_repo", "render_failed.values_elsewhere", "render_failed.set_repo")


def tree_of(repo: Survey, checkouts: Checkouts, sources: Iterable[SourceFinding]) -> SourceTree:
    """Return the sources, with what is known of the repos that they lie in or name."""
    read = {mount for source in repo.sources for mount in source.mounts}
    repos = [
        RepoFinding(
            id=part.repo_id,
            name=part.repo.name,
            commit=checkouts.heads.get(mount, ""),
            problem=checkouts.faults.get(mount),
            allows_network=part.repo.allow_network,
            is_read=mount in read,
        )
        for mount, part in checkouts.binding.mounts.items()
    ]
    notes, unbound = list(repo.discovered.notes), _unbound_repos(repo)
    return SourceTree(commit=repos[0].commit, repos=repos, unbound_repos=unbound, sources=list(sources), notes=notes)


def _unbound_repos(repo: Survey) -> list[str]:
    """Without entries, a declaration that leads out of the bound repos is not among the binding's sources."""
    failures = {source: why for source, why in repo.failures.items() if source.deploys or source in repo.unread}
    if not repo.workspace.scope.entries:
        failures |= {s: why for s, why in repo.others.failures.items() if s.declaration and s.declaration.in_scope}
    named = sorted(why.params["address"] for why in failures.values() if why.key in _NAME_A_REPO)
    return list({addresses.normalised(address): address for address in named}.values())


def described(repo: Survey, binding: Binding) -> dict[Source, SourceFinding]:
    """Return every source, each directly before those that it declares."""
    children: dict[Source | None, list[Source]] = defaultdict(list)
    for source in sorted(repo.sources, key=lambda source: source.name if source.declaration else source.path):
        children[source.parent if source.parent and source.parent.id in repo.graph.sources else None].append(source)
    found, further = {}, {mount: part.repo_id for mount, part in binding.mounts.items() if part is not binding}
    waiting = [(source, 0) for source in reversed(children[None])]
    while waiting:
        source, depth = waiting.pop()
        found[source] = _finding(repo, source, depth, further.get(mounts.of(source.path)))
        waiting += ((child, depth + 1) for child in reversed(children[source]))
    return found


def _finding(repo: Survey, source: Source, depth: int, repo_id: int | None) -> SourceFinding:
    settings = {name: value for stage in source.stages for name, value in stage.settings().items() if value}
    if "chart" in settings:
        settings["chart"] = addresses.shown(settings["chart"])
    is_ours = source.deploys or source in repo.unread
    render = repo.graph.renders.get(source)  # another cluster's source is not rendered for this
    return SourceFinding(
        name=source.name,
        path=source.path,
        repo=repo_id,
        layout=source.layout,
        release=settings.get("release") if source.layout == "helm" else None,
        namespace=source.namespace,
        excluded=source.excluded,
        failure=repo.failures.get(source) if is_ours else None,
        depth=depth,
        declared_by=source.parent.name if source.parent else None,
        declared_in=source.declaration.file if source.declaration else None,
        has_folder=source.has_folder or not source.declaration,
        settings=settings,
        destination=source.destination,
        deploys=source.deploys,
        pinned=source.pinned if is_ours else None,
        unknown=list(source.unknown) if is_ours else [],
        declared=len(render.objects) if render else 0,
    )


class Filter(Input):
    search: Line = ""
    show: Literal["all", "attention"] = "all"
    start: Annotated[int, Field(ge=0)] = 0


@dataclass(frozen=True)
class TreePage:
    wanted: Filter
    rows: list[SourceFinding]
    total: int  # of the sources that pass the filter

    @property
    def is_filtered(self) -> bool:
        return bool(self.wanted.search) or self.wanted.show != "all"

    @property
    def previous(self) -> int | None:
        return max(self.wanted.start - PAGE_SIZE, 0) if self.wanted.start else None

    @property
    def next(self) -> int | None:
        return self.wanted.start + PAGE_SIZE if self.wanted.start + PAGE_SIZE < self.total else None


def page(sources: list[SourceFinding], wanted: Filter) -> TreePage:
    """Return one page of the sources that have all the searched words."""
    words = wanted.search.casefold().split()

    def passes(source: SourceFinding) -> bool:
        parts = (source.name, source.path, source.namespace, source.declared_in, *source.settings.values())
        text = " ".join(filter(None, parts)).casefold()
        return (wanted.show == "all" or source.needs_attention) and all(word in text for word in words)

    passing = list(filter(passes, sources))
    return TreePage(wanted, passing[wanted.start : wanted.start + PAGE_SIZE], len(passing))

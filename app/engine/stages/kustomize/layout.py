"""Each kustomization root in scope is a source."""

from collections.abc import Iterable, Iterator, Set

from app.engine.layout import Candidate, Declared, Discovery, Layout, Render, Source, Task
from app.engine.stages.kustomize import above, creation, deletion, rendering, roots, secrets, updates
from app.engine.stages.kustomize.build import build_of, is_removed
from app.engine.stages.kustomize.effects import without_hash
from app.engine.stages.kustomize.graph import graph_of, inheritors
from app.engine.stages.kustomize.roots import Root
from app.engine.stages.kustomize.subject import Site, Subject
from app.engine.stages.kustomize.tracing import Tracing
from app.engine.workspace import Workspace
from app.kube import Change, Identity
from app.kube.identity import is_meant
from app.messages import Failure, Message, message


class Kustomize(Layout):
    stamps_new_objects = True

    def discover(self, workspace: Workspace, claimed: Set[str]) -> Discovery:
        return roots.discover(workspace, claimed)

    def render(self, workspace: Workspace, source: Source) -> Render:
        return rendering.render(workspace, source)

    def version(self, workspace: Workspace) -> str:
        return workspace.tools.kustomize.version()

    def check(self, workspace: Workspace, source: Source, declared: Declared, change: Change) -> None:
        if source.detail.parents:
            objects = [other.obj for other in self.render(workspace, source).objects]
            trace = rendering.pair(workspace, source.detail, objects).traces[objects.index(declared.obj)]
            if trace:
                above.check_not_overridden(trace, declared.obj, change)

    def candidates(self, task: Task) -> Iterator[Candidate]:
        site = Site.of(task)
        if task.declared is None:
            return creation.candidates(site, task.wanted or {})
        subject = Subject.of(site)
        return deletion.candidates(subject) if task.wanted is None else updates.candidates(subject, task.fields)

    def might_declare(self, workspace: Workspace, source: Source, identity: Identity) -> bool:
        """A root that does not build might declare anything in the namespace that it gives to everything."""
        root: Root = source.detail
        top = root.graph.reads[root.top]
        namespace = "" if top.rewrites_late else top.renames[0]
        return not (namespace and identity.namespace) or namespace == identity.namespace or "$" in namespace

    def declaring_files(self, workspace: Workspace, source: Source, identity: Identity) -> list[str]:
        try:
            build_of(workspace, source)  # only what is safe to build is followed
            traces = Tracing(workspace, source.detail).traces
        except Failure:
            return []
        namespace = source.settings.namespace or workspace.scope.namespace
        wanted = identity._replace(name=without_hash(identity.name, identity.kind))
        return [t.declaration.spot.file for t in traces if t.declaration and is_meant(t.identity(namespace), wanted)]

    def secret_spans(self, workspace: Workspace, source: Source, path: str) -> Iterable[tuple[int, int]]:
        return () if is_removed(workspace, source.detail) else secrets.spans(workspace, source, path)

    def remarks(self, workspace: Workspace, edited: Set[str]) -> Iterable[Message]:
        graph = graph_of(workspace)
        heirs = {folder: file for file in sorted(edited, reverse=True) for folder in inheritors(workspace, graph, file)}
        return [message("inherited_by.root", source=folder, file=file) for folder, file in sorted(heirs.items())]


LAYOUT = Kustomize()

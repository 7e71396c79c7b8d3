"""The kustomize stage: one build of a root, with the reconciler's options and the objects of any chart before it."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar

from app import yamltext
from app.engine.draft import Draft
from app.engine.places import InObject, Request, put
from app.engine.stage import Candidate, Declared, Layout, Render, Source, Stage, Task
from app.engine.stages.kustomize import above, creation, deletion, rendering, secrets, updates
from app.engine.stages.kustomize.build import build_of
from app.engine.stages.kustomize.graph import graph_of, inheritors
from app.engine.stages.kustomize.images import Image
from app.engine.stages.kustomize.kustomization import files_in, relative
from app.engine.stages.kustomize.reads import closure, reads_of
from app.engine.stages.kustomize.root import (
    CHARTS_FILE,
    OPTIONS_FILE,
    SORTS_IMAGES,
    FolderListing,
    Options,
    Root,
    handed_over,
    is_virtual,
    unmarked,
)
from app.engine.stages.kustomize.subject import EditSite, Subject
from app.engine.stages.kustomize.tracing import Tracing
from app.engine.workspace import Workspace, joined, parsed
from app.kube import Change, Identity
from app.kube.identity import is_hook, is_meant
from app.kube.name_hash import without_hash
from app.messages import Failure, Message, message


@dataclass(frozen=True)
class Kustomize(Stage):
    layout: ClassVar[Layout | None] = "kustomize"
    stamps_new_objects = True

    root: Root
    load_anywhere: bool = False  # it may read files above a kustomization's folder
    options: Options = field(default_factory=Options)
    listing: FolderListing | None = None  # for a folder without a kustomization
    chart_files: tuple[str, ...] = ()  # in which it finds the objects of the stages before

    def render(self, workspace: Workspace, source: Source, earlier: Render, attempt: int) -> Render:
        prepared = self._prepared(workspace, earlier)
        if self._is_gone(prepared):
            if source.declaration or source.entry:  # the reconciler would fail, and prune nothing
                raise Failure("render_failed.no_folder", folder=self.root.top)
            return Render()
        built = rendering.render(prepared, source, self.root, build_of(prepared, self.root, self.load_anywhere))
        if not self.chart_files:
            return built
        charts = {file: self._in(file, earlier) for file in self.chart_files}
        objects = [replace(d, file=charts[d.file][d.detail].file) if d.file in charts else d for d in built.objects]
        return Render([d for d in objects if not is_hook(d.obj)], [*earlier.copied_secrets, *built.copied_secrets])

    def candidates(self, task: Task) -> Iterator[Candidate]:
        prepared = self._prepared(task.workspace, task.earlier)
        for candidate in self._proposed(EditSite.of(replace(task, workspace=prepared), self.root, self.options)):
            if translated := self._translated(task, prepared, candidate):
                yield translated

    def files(self, workspace: Workspace) -> Set[str]:
        if self.root.folder is None:
            return set(self.root.parents[0].included)
        included = closure(partial(reads_of, self._prepared(workspace, Render())), self.root.folder)
        named = {real for reads in included.values() for real in reads.files.values() if not is_virtual(real)}
        return named | ({joined(self.root.folder, "kustomization.yaml")} if self.listing else set())

    @property
    def places(self) -> Iterable[InObject]:
        return (place for place in self.options.places.values() if isinstance(place, InObject))

    def check(self, workspace: Workspace, source: Source, render: Render, declared: Declared, change: Change) -> None:
        if not self.root.parents:
            return
        objects = [other.obj for other in render.objects]
        paired = rendering.pair(self._prepared(workspace, render.back(1)), self.root, objects)
        try:
            if trace := paired.traces[objects.index(declared.obj)]:
                above.check_not_overridden(trace, declared.obj, change, [s for s in trace.steps if s.is_above])
        except Failure as failure:
            raise Failure.of(_with_real_file(failure.message, source)) from None

    def might_declare(self, workspace: Workspace, source: Source, identity: Identity) -> bool:
        """Returns whether the source might declare the object.

        A root that does not build might declare anything in the namespace that it gives to everything.
        """
        top = reads_of(workspace, self.root.top)
        namespace = "" if top.rewrites_late else self.options.settings.get("namespace") or top.renames[0]
        return not (namespace and identity.namespace) or namespace == identity.namespace or "$" in namespace

    def declaring_files(self, workspace: Workspace, source: Source, identity: Identity) -> list[str]:
        try:
            prepared = self._prepared(workspace, Render())
            build_of(prepared, self.root, self.load_anywhere)  # only what is safe to build is followed
            traces = Tracing(prepared, self.root).traces
        except Failure:
            return []
        namespace = source.namespace or workspace.scope.namespace
        wanted = identity._replace(name=without_hash(identity.name, identity.kind))
        return [t.declaration.spot.file for t in traces if t.declaration and is_meant(t.identity(namespace), wanted)]

    def deciding_files(self, workspace: Workspace, render: Render, declared: Declared) -> Iterable[str]:
        objects = [other.obj for other in render.objects]
        paired = rendering.pair(self._prepared(workspace, render.back(1)), self.root, objects)
        trace = paired.traces[objects.index(declared.obj)]
        return [step.spot.file for step in trace.steps] if trace else ()

    def secret_spans(
        self, workspace: Workspace, source: Source, render: Render, path: str
    ) -> Iterable[tuple[int, int]]:
        if source.declaration and path not in source.files:
            return ()
        prepared = self._prepared(workspace, render.back(1))
        return () if self._is_gone(prepared) else secrets.spans(prepared, self.root, source.files, path)

    def remarks(self, workspace: Workspace, source: Source, edited: Set[str]) -> Iterable[Message]:
        graph = graph_of(workspace)
        heirs = {folder: file for file in sorted(edited, reverse=True) for folder in inheritors(workspace, graph, file)}
        return [message("inherited_by.root", source=folder, file=file) for folder, file in sorted(heirs.items())]

    def settings(self) -> Mapping[str, str]:
        names = [name for name in self.options.settings if name != SORTS_IMAGES]
        return {"kustomize options": ", ".join(names)} if names else {}

    def _proposed(self, site: EditSite) -> Iterator[Candidate]:
        task = site.task
        if task.declared is None:
            return creation.candidates(site, task.wanted or {})
        subject = Subject.of(site)
        return deletion.candidates(subject) if task.wanted is None else updates.candidates(subject, task.fields)

    def _is_gone(self, prepared: Workspace) -> bool:
        return self.root.folder is not None and not files_in(prepared, self.root.folder)

    def _in(self, chart_file: str, earlier: Render) -> Sequence[Declared]:
        return [declared for declared in earlier.objects if declared.handed_over_as in ("", chart_file)]

    def _resources(self, workspace: Workspace) -> list[str] | None:
        """Returns those of the kustomization that is written for this build, if one is."""
        folder = self.root.top
        if self.listing is None or files_in(workspace, folder) or not workspace.is_folder(folder):
            return None
        return ["./" + relative(path, folder) for path in self.listing.resources(workspace, folder)]

    def _prepared(self, workspace: Workspace, earlier: Render) -> Workspace:
        """Returns the workspace with the files that exist only for this build."""
        files = {file: handed_over(self._in(file, earlier)) for file in self.chart_files}
        if (resources := self._resources(workspace)) is not None:
            files[joined(self.root.top, "kustomization.yaml")] = json.dumps({"resources": resources}).encode()
        if self.options.settings or self.options.places:
            settings = {"kind": "Kustomization", **self.options.settings}
            text = workspace.tools.cache.get(("options", repr(settings)), lambda: yamltext.dump(settings), len)
            files[joined(self.root.top, OPTIONS_FILE)] = text.encode()
        return workspace.edited(files)

    def _translated(self, task: Task, prepared: Workspace, candidate: Candidate) -> Candidate | None:
        """Returns the candidate with requests for its edits to the build's own files, or None if they have no place."""
        real = {path: content for path, content in candidate.edits.items() if not is_virtual(path)}
        if not files_in(task.workspace, self.root.top):  # its `resources` follow from the files
            real.pop(joined(self.root.top, "kustomization.yaml"), None)
        draft, requests = Draft(task.workspace.edited(real)), list[Request]()
        for path in filter(is_virtual, candidate.edits):
            documents = parsed((candidate.edits[path] or b"").decode(), path)
            if path.endswith(CHARTS_FILE):
                requests += _to_the_chart(task, self._in(path, task.earlier), prepared.documents(path), documents)
                continue
            new = {name: value for name, value in documents[0].items() if name not in ("kind", "resources")}
            old = self.options.settings
            for name in (name for name in {**old, **new} if old.get(name) != new.get(name)):
                if name not in self.options.places:
                    return None
                requests += put(draft, self.options.places[name], self._as_written(name, new.get(name)))
        inputs = [where for where in candidate.inputs if not where.params.get("file", "").endswith(CHARTS_FILE)]
        inputs, notes = ([_with_real_file(one, task.source) for one in some] for some in (inputs, candidate.notes))
        return Candidate(real | draft.edits, inputs, notes, requests=requests)

    def _as_written(self, name: str, new: Any) -> Any:
        """Returns a setting as the declaration spells it. Entries that did not change keep their spelling."""
        old, written = self.options.settings.get(name, []), self.options.written.get(name)
        if written is None or not new:
            return new or type(old)()
        return [written[old.index(e)] if e in old else _image_text(e) if name == "images" else e for e in new]


@dataclass(frozen=True)
class PostRenderer(Kustomize):
    """Patches and image entries over a release's objects. It never gains an entry to make up for a missing value."""

    layout = None

    def candidates(self, task: Task) -> Iterator[Candidate]:
        if task.declared is None:
            return iter([Candidate(requests=[task.passed_back(task.wanted)])])
        return super().candidates(task)

    def _proposed(self, site: EditSite) -> Iterator[Candidate]:
        return super()._proposed(replace(site, takes_overrides=False))

    def _resources(self, workspace: Workspace) -> list[str]:
        return []

    def remarks(self, workspace: Workspace, source: Source, edited: Set[str]) -> Iterable[Message]:
        return ()


def _to_the_chart(task: Task, objects: Sequence[Declared], old: list[Any], new: list[Any]) -> Iterator[Request]:
    if len(new) < len(old):
        gone = next(declared for declared, document in zip(objects, old, strict=True) if document not in new)
        yield task.passed_back(None, gone.identity)
        return
    for declared, was, now in zip(objects, old, new, strict=True):
        if repr(was) != repr(now):
            yield task.passed_back(unmarked(now), declared.identity)


def _image_text(entry: dict[str, Any]) -> str:
    """Returns an `images` entry as `kustomize edit set image` takes it."""
    image = Image(entry.get("newName") or entry["name"], str(entry.get("newTag", "")), entry.get("digest", ""))
    return f"{entry['name']}={image}" if entry.get("newName") else str(image)


def _with_real_file(words: Message, source: Source) -> Message:
    is_options = words.params.get("file", "").endswith(OPTIONS_FILE)
    return replace(words, params=words.params | {"file": source.name}) if is_options else words

"""Sources, their stages, and what a stage owes the engine. A stage proposes; only the prover accepts.

**A source** is one deployment of some files. Its stages form a pipeline: each renders, from the repo and from what
the stage before it gave. An Argo CD Application over a chart is `helm`; a Flux Kustomization is `kustomize`, then
`substitute`; a HelmRelease with a post-renderer is `helm`, then `kustomize`. A stage is an immutable value that holds
its settings, and the `Place` that each came from. What it learns goes into `workspace.tools.cache`.

**Editing** runs the pipeline backwards. The last stage gets a `Task` and yields candidates, best first. A candidate
holds edits to files, and `Request`s for what the stage cannot write itself: a change to the output of the stage before
it, or to a field of the declaration that a parent source renders. `requests.py` makes each request a task for that
stage in turn, so nesting needs no code of its own.

**Searching.** Changes are taken in turn, each on top of the edits accepted so far. A candidate is accepted if it
settles at least one of `task.fields` and alters nothing else, other than by settling fields of the plan's other
changes. If fields remain, `candidates` is called afresh with those. So a candidate may cover all fields or only one,
but must bring each field that it touches to its final value. An accepted candidate is never taken back: offer the
smallest edit first, and one for all fields before one for each. A rejected candidate's reason is appended to
`task.rejections` before the generator is resumed.

**Declining.** Raise `Failure` from `candidates`, at any point: its message is the row's reason, and its code decides
the state. Let the `anchor`, `tag` and `encrypted` failures of `Draft` pass through where they concern the deciding
input: working around them is forbidden. If the generator just ends, the reason is the first rejection.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, NamedTuple

from app.engine import mounts
from app.engine.places import InObject, Request
from app.engine.scope import Entry
from app.engine.tree import Edits
from app.engine.workspace import Workspace
from app.kube import Change, FieldChange, Identity, Obj, Schema
from app.messages import Failure, Message

Layout = Literal["plain", "kustomize", "helm", "applicationset"]


@dataclass(frozen=True, eq=False)
class Declared:
    identity: Identity  # in the cluster: with the default namespace, and as kustomizations above the scope rename it
    obj: Obj  # as rendered, without the stage's own marks; shared, so never changed
    file: str  # the manifest, template or kustomization that it comes from
    namespace_is_settled: bool = True  # False where only the last fall-back gave it one
    stem: str = ""  # where a generator put a hash on the name: `identity.name` without "-hash"
    detail: Any = None  # the stage's own
    aliases: Sequence[str] = ()  # the names by which the build finds the references to it, and rewrites them
    text: str = field(default="", repr=False)  # as kustomize printed it, which is what Flux substitutes in
    handed_over_as: str = ""  # the file in which a later kustomize stage finds a chart's object


@dataclass(frozen=True, eq=False)
class Render:
    objects: Sequence[Declared] = ()
    copied_secrets: Sequence[str] = field(default=(), repr=False)  # Secret values that other fields may have got too
    earlier: "Render | None" = None  # of the stage before

    def back(self, stages: int) -> "Render":
        """Returns the render of a stage that many places earlier in the pipeline."""
        return (self.earlier or Render()).back(stages - 1) if stages else self


@dataclass(frozen=True, eq=False)
class Source:
    """One deployment of some files. Sources with the same id are the same source, at whatever commit."""

    id: str
    name: str  # for people: a folder, or a declaration such as "Application shop"
    path: str  # its folder in the repo, or else its declaration's
    stages: tuple["Stage", ...] = ()
    files: frozenset[str] = frozenset()  # the real path of every file that it reads, or would read if it existed
    incidental: frozenset[str] = frozenset()  # those of them that only a chart's `.Files` might read
    namespace: str | None = None  # for its objects without one, where that is stated or declared
    excluded: bool = False
    parent: "Source | None" = None  # whose output declares it
    declaration: InObject | None = None
    rests_on: frozenset[Identity] = frozenset()  # its declaration, and the objects that this refers to
    entry: Entry | None = None  # that it is reached from
    problem: Message | None = None  # why it cannot be rendered at all
    pinned: Message | None = None  # why a commit to the tracked branch would not reach it
    unknown: tuple[Message, ...] = ()  # its inputs that only the cluster knows
    destination: str = ""  # the cluster that Argo CD deploys it to
    deploys: bool = True  # False where its objects are not for the bound cluster to hold
    watches: str | None = None  # the folder in which a new file may join it; "" is any
    values_beside: tuple[str, ...] = ()  # files that its chart may be deployed with, where nobody has said which

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Source) and other.id == self.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __str__(self) -> str:
        return self.name

    @property
    def layout(self) -> Layout:
        """Returns what makes its objects: the last stage that has a layout of its own."""
        return next((stage.layout for stage in reversed(self.stages) if stage.layout), "plain")

    @property
    def lineage(self) -> list["Source"]:
        """Returns the sources that lead to this one, from the first down to itself."""
        return [*(self.parent.lineage if self.parent else ()), self]

    @property
    def mounts(self) -> set[str]:
        """Returns the repos that its own files and its declaration lie in."""
        return set(map(mounts.of, (self.path, *self.files, *([self.declaration.file] if self.declaration else []))))

    @property
    def has_folder(self) -> bool:
        """Returns whether `path` is a folder that it reads, and not only where it is declared."""
        return self.watches == self.path and self.layout != "applicationset"

    def with_files(self, workspace: Workspace) -> "Source":
        """Returns the source with the files that its stages read, besides those that its declaration rests on."""
        try:
            needed = frozenset(self.files - self.incidental if self.declaration else ())
            needed = needed.union(*(stage.files(workspace) for stage in self.stages))
            incidental = frozenset[str]().union(*(stage.incidental_files(workspace) for stage in self.stages)) - needed
        except Failure as failure:
            return replace(self, problem=failure.message.leading_to("render_failed.manifest"))
        return replace(self, files=needed | incidental, incidental=incidental)

    def renders_like(self, other: "Source") -> bool:
        """Returns whether both give the same objects, as long as their files stay as they are."""
        parts = ("stages", "files", "namespace", "problem")
        return all(getattr(self, part) == getattr(other, part) for part in parts)

    def render(self, workspace: Workspace, attempt: int = 1) -> Render:
        """Runs the pipeline. Raises `Failure`, or `TransientError` for what a retry might mend."""
        first, *later = self.stages
        render = first.render(workspace, self, Render(), attempt)
        for stage in later:
            render = replace(stage.render(workspace, self, render, attempt), earlier=render)
        return render

    def declare(self, workspace: Workspace, obj: Obj, file: str, **details: Any) -> Declared:
        """Returns a rendered object with its identity, in the source's default namespace if it names none."""
        identity = Identity.of(obj, self.namespace or workspace.scope.namespace)
        settled = obj["metadata"].get("namespace") or self.namespace or workspace.scope.namespace_is_stated
        return Declared(identity, obj, file, bool(settled or not identity.namespace), **details)


class Found(NamedTuple):
    source: Source
    declared: Declared


@dataclass(frozen=True)
class Candidate:
    edits: Edits = field(default_factory=dict)  # on top of `task.workspace`, by real path: `Draft.edits`
    inputs: Sequence[Message] = ()  # where the edit goes, for the card; keys start with "input."
    notes: Sequence[Message] = ()  # shown if it is accepted, such as `uncertain_entry` and `last_object`
    # The same edit in parts, each of which can be made on any workspace. Those that prove needless are left out.
    parts: Sequence[Callable[[Workspace], "Candidate"]] = ()
    requests: Sequence[Request] = ()

    def then(self, other: "Candidate") -> "Candidate":
        """Returns both as one. `other` was made on top of this one's edits."""
        inputs, notes = [*self.inputs, *other.inputs], [*self.notes, *other.notes]
        return Candidate({**self.edits, **other.edits}, inputs, notes, (), [*self.requests, *other.requests])


@dataclass(frozen=True)
class Arrival:
    """A new object that is looking for a place."""

    identity: Identity
    obj: Obj
    neighbours: Sequence[Declared]  # those whose files show the convention
    taken: Set[str] = frozenset()  # paths that the plan's other new objects will get


@dataclass(frozen=True)
class Task:
    """Make one stage of `source` render `wanted` in place of `declared`."""

    workspace: Workspace  # with the edits accepted so far
    source: Source
    position: int  # of the stage in the pipeline
    render: Render  # of that stage in that workspace
    change: Change  # as the operator made it, on the live object
    schema: Schema  # of the object in hand
    identity: Identity
    declared: Declared | None  # None: add the object
    wanted: Obj | None  # None: delete it
    fields: Sequence[FieldChange]  # for an update, what still differs; `old` is the repo's value, not the cluster's
    other_readers: Callable[[Source, str], Sequence[Source]]  # the deployments besides a source that use a file
    remove_overlay: bool = False
    planned: Set[Identity] = frozenset()  # all that the plan updates, which may share an input with this object
    rejections: list[Message] = field(default_factory=list)

    @property
    def earlier(self) -> Render:
        return self.render.back(1)

    def passed_back(self, wanted: Obj | None, identity: Identity | None = None) -> Request:
        """Returns the request that the stage before renders this in the object's place."""
        return Request(self.source.id, identity or self.identity, (), wanted, self.position - 1)


class Stage(ABC):
    layout: ClassVar[Layout | None] = None  # None for a stage that only rewrites what it is given
    stamps_new_objects: ClassVar[bool] = False  # it may give a new object labels and annotations
    may_vary: ClassVar[bool] = False  # two renders of the same input may differ

    @abstractmethod
    def render(self, workspace: Workspace, source: Source, earlier: Render, attempt: int) -> Render:
        """Returns the stage's objects. Also called on edited workspaces, so it reads its files afresh.

        A second `attempt` must be independent of the first. Raises `Failure` with the code `render_failed`,
        `remote_input` or `limit`.
        """

    @abstractmethod
    def candidates(self, task: Task) -> Iterator[Candidate]:
        """Yields possible edits, best first."""

    def files(self, workspace: Workspace) -> Set[str]:
        """Returns the real path of every file that decides the render, or would if it existed."""
        return frozenset()

    def incidental_files(self, workspace: Workspace) -> Set[str]:
        """Returns the files that it might read as well."""
        return frozenset()

    @property
    def places(self) -> Iterable[InObject]:
        """Returns the fields of other sources' objects that are its inputs."""
        return ()

    def check(self, workspace: Workspace, source: Source, render: Render, declared: Declared, change: Change) -> None:
        """Raises `Failure` where what the source renders is not the last word, as with `overridden_above`.

        Asked before any candidate, and even if the source already renders the change. Also asked of a generated
        object whose name differs from the live one's only in its hash.
        """
        return

    def home(self, workspace: Workspace, source: Source, arrival: Arrival) -> Source:
        """Returns the source to offer a new object to in place of this one, which may have no files yet."""
        return source

    def might_declare(self, workspace: Workspace, source: Source, identity: Identity) -> bool:
        """Returns whether a source that failed to render could have yielded the object."""
        return True

    def declaring_files(self, workspace: Workspace, source: Source, identity: Identity) -> Sequence[str]:
        """Returns where a source that failed declares the object, since a second declaration may be why it failed."""
        return ()

    def deciding_files(self, workspace: Workspace, render: Render, declared: Declared) -> Iterable[str]:
        """Returns the files that have a say in one rendered object, besides the one that it comes from."""
        return ()

    def secret_spans(
        self, workspace: Workspace, source: Source, render: Render, path: str
    ) -> Iterable[tuple[int, int]]:
        """Returns what a diff must hide of the file `path`, as (start, end). Secret manifests are hidden anyway."""
        return ()

    def remarks(self, workspace: Workspace, source: Source, edited: Set[str]) -> Iterable[Message]:
        """Returns notes on the final edit of a source, such as `inherited_by`. The workspace is unedited."""
        return ()

    def settings(self) -> Mapping[str, str]:
        """Returns what people should know of how it renders, by name. No values, which may feed a Secret."""
        return {}

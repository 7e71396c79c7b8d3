"""What a layout (plain folders, kustomize, Helm) owes the engine. A layout proposes; only the prover accepts.

**Joining.** Subclass `Layout` in `app/engine/NAME/layout.py` as `LAYOUT = …()`, give it a line in `layouts.py`, and
its table of sentences one in `wording.py`. Keep the package's `__init__` free of imports, for a fast start. A layout
holds no state: what it learns goes into `workspace.tools.cache`, keyed by everything that decides it.

**Finding.** `discover` runs once for a tree and scope. Every source that is not excluded is then rendered, in threads.
The engine finds counterparts by identity and itself handles owned objects, Secrets, duplicates, conflicts,
placeholders, API versions, "already in the repo", dangling references, and the warnings about bots and generated files.

**Searching.** Changes are taken in turn, each on top of the edits accepted so far. For each, `candidates(task)` is
read lazily, and each candidate is rendered: the task's source and every source whose `files` it touches. It is
accepted if it settles at least one of `task.fields` and alters nothing else, other than by settling fields of the
plan's other changes. If fields remain, `candidates` is called afresh with those. So a candidate may cover all fields
or only one, but must bring each field that it touches to its final value. An accepted candidate is never taken back:
offer the smallest edit first, and one for all fields before one for each. A rejected candidate's reason is appended
to `task.rejections` before the generator is resumed.

**Side effects** are the prover's business, and it words their notes: a name hash with its references (mark such
objects with `Declared.stem`), references to a deleted object (`Declared.aliases`), checksum annotations, the version
label, and, where `stamps_new_objects`, labels and annotations added to a new object. It also rejects edits outside
the scope or to a file that a failed source reads.

**Declining.** Raise `Failure` from `candidates`, at any point: its message is the row's reason, and its code decides
the state (`no_place` is no counterpart, `helm_new_object` not applicable, any other write failed). Let the `anchor`,
`tag` and `encrypted` failures of `Draft` pass through where they concern the deciding input: working around them is
forbidden. If the generator just ends, the reason is the first rejection, or `no_place` for a new object.

**Helpers.** `Draft` edits files byte-exactly, `placing.new_file` names a new file by convention, `declare` turns a
rendered object into a `Declared`, and `Workspace` resolves links and caches parses and renderer runs. Unclaimed
files are plain manifests.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, ClassVar

from app.engine import scope
from app.engine.tree import Edits
from app.engine.workspace import Workspace
from app.kube import Change, FieldChange, Identity, Obj
from app.messages import Message


@dataclass(frozen=True, eq=False)
class Source:
    """A plain folder, a kustomization root, or one release of a chart. It is cached, so it holds no workspace."""

    layout: scope.Layout
    path: str  # its folder
    settings: scope.SourceSettings
    files: frozenset[str]  # the real path of every file that it reads, or would read if it existed
    detail: Any = None  # the layout's own; true of the repo, and perhaps no longer of an edited workspace

    def __str__(self) -> str:
        return f"{self.path} ({self.settings.release})" if self.settings.release else self.path


@dataclass(frozen=True)
class Discovery:
    sources: Sequence[Source] = ()  # excluded ones too, so that they can be listed
    claimed: Set[str] = frozenset()  # real paths that later layouts must leave alone, besides the sources' `files`
    notes: Sequence[Message] = ()  # shown on every card
    shared: Set[str] = frozenset()  # those of the sources' `files` that are left to later layouts as well
    unused: Set[str] = frozenset()  # manifests that no source reads, but that a reconciler's own settings could add


@dataclass(frozen=True, eq=False)
class Declared:
    identity: Identity  # in the cluster: with the default namespace, and as kustomizations above the scope rename it
    obj: Obj  # as rendered, without the layout's own marks; shared, so never changed
    file: str  # the manifest, template or kustomization that it comes from
    namespace_is_settled: bool = True  # False where only the last fall-back gave it one
    stem: str = ""  # where a generator put a hash on the name: `identity.name` without "-hash"
    detail: Any = None  # the layout's own
    aliases: Sequence[str] = ()  # the names by which the build finds the references to it, and rewrites them


@dataclass(frozen=True)
class Render:
    objects: Sequence[Declared] = ()  # without a chart's hooks and tests
    copied_secrets: Sequence[str] = field(default=(), repr=False)  # Secret values that other fields may have got too


@dataclass(frozen=True)
class Candidate:
    edits: Edits  # on top of `task.workspace`, by real path: `Draft.edits`
    inputs: Sequence[Message]  # where the edit goes, for the card; keys start with "input."
    notes: Sequence[Message] = ()  # shown if it is accepted, such as `uncertain_entry` and `last_object`
    # The same edit in parts, each of which can be made on any workspace. Those that prove needless are left out.
    parts: Sequence[Callable[[Workspace], "Candidate"]] = ()


@dataclass(frozen=True)
class Arrival:
    """A new object that is looking for a place."""

    identity: Identity
    obj: Obj
    neighbours: Sequence[Declared]  # those whose files show the convention
    taken: Set[str] = frozenset()  # paths that the plan's other new objects will get


@dataclass(frozen=True)
class Task:
    """Make `source` render `wanted` in place of `declared`."""

    workspace: Workspace  # with the edits accepted so far
    source: Source
    render: Render  # of `source` in that workspace
    change: Change  # as the operator made it, on the live object; its `schema` knows the list keys
    identity: Identity
    declared: Declared | None  # None: add the object
    wanted: Obj | None  # None: delete it
    fields: Sequence[FieldChange]  # for an update, what still differs; `old` is the repo's value, not the cluster's
    readers: Mapping[str, Sequence[Source]]  # real path -> the sources in scope that read it, to tell what is shared
    remove_overlay: bool = False
    planned: Set[Identity] = frozenset()  # all that the plan updates, which may share an input with this object
    rejections: list[Message] = field(default_factory=list)


class Layout(ABC):
    stamps_new_objects: ClassVar[bool] = False

    @abstractmethod
    def discover(self, workspace: Workspace, claimed: Set[str]) -> Discovery:
        """The sources in scope. `claimed` is what earlier layouts took. What is wrong with one is for `render` to say.

        Cached by tree and scope, so it may depend on nothing else.
        """

    @abstractmethod
    def render(self, workspace: Workspace, source: Source) -> Render:
        """Also called on edited workspaces, by the prover and for the layout's own probes: read the inputs afresh.

        Empty if the edits removed the source. Raises `Failure` with the code `render_failed`, `remote_input` or
        `limit`; the engine adds the note that names the source. Raise `TransientError` for what a retry might mend.
        """

    @abstractmethod
    def candidates(self, task: Task) -> Iterator[Candidate]:
        """Best first. A new object is offered to the likeliest sources in turn, until one takes it."""

    def check(self, workspace: Workspace, source: Source, declared: Declared, change: Change) -> None:
        """Raises `Failure` where what the source renders is not the last word, as with `overridden_above`.

        Asked before any candidate, and even if the source already renders the change. Also asked of a generated
        object whose name differs from the live one's only in its hash.
        """
        return

    def home(self, workspace: Workspace, source: Source, arrival: Arrival) -> Source:
        """The source to offer a new object to in place of this one, which may be one that has no files yet."""
        return source

    def version(self, workspace: Workspace) -> str:
        """Of the renderer. Asked only where the layout has sources."""
        return ""

    def render_again(self, workspace: Workspace, source: Source) -> Render | None:
        """A second, independent render, where two may differ. What differs is ignored in proof and drift.

        The prover asks only once it has met a difference that nothing else explains.
        """
        return None

    def might_declare(self, workspace: Workspace, source: Source, identity: Identity) -> bool:
        """Asked of a source that failed to render, when the object was found nowhere else."""
        return True

    def declaring_files(self, workspace: Workspace, source: Source, identity: Identity) -> Sequence[str]:
        """Asked like `might_declare`, since a second declaration may be just why the source failed."""
        return ()

    def secret_spans(self, workspace: Workspace, source: Source, path: str) -> Iterable[tuple[int, int]]:
        """What the diff must hide of `workspace.text(path)`, as (start, end); Secret manifests are hidden anyway.

        Asked before and after the edit, for each edited file that exists, of each source that it affects.
        """
        return ()

    def remarks(self, workspace: Workspace, edited: Set[str]) -> Iterable[Message]:
        """Notes on the final edit, whichever layout made it, such as `inherited_by`. The workspace is unedited."""
        return ()


def declare(workspace: Workspace, source: Source, obj: Obj, file: str, stem: str = "", detail: Any = None) -> Declared:
    """Gives the object its source's default namespace. `objects.objects_in` finds the objects in a document."""
    stated = source.settings.namespace
    identity = Identity.of(obj, stated or workspace.scope.namespace)
    settled = obj["metadata"].get("namespace") or stated or workspace.scope.namespace_is_stated
    return Declared(identity, obj, file, bool(settled or not identity.namespace), stem, detail)

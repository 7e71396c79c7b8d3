"""What the jobs of previews and lookups find, as it is stored and as the API gives it."""

from typing import Annotated

from pydantic import BaseModel, PlainSerializer, computed_field

from app.bindings.wording import say
from app.engine import mounts
from app.engine.stage import Layout
from app.messages import Message

# Stored as it is, and worded when it goes out as JSON.
Said = Annotated[Message, PlainSerializer(lambda said: {"code": said.code, "message": say(said)}, when_used="json")]


class SourceFinding(BaseModel):
    """One source. In a list, each comes directly before those that it declares."""

    name: str = ""  # a folder, or a declaration such as "Application shop"
    path: str
    repo: int | None = None  # where it lies in a further repo, whose name then starts `path`
    layout: Layout
    release: str | None
    namespace: str | None  # as stated or declared
    excluded: bool
    failure: Said | None  # why it was not followed, or did not render
    depth: int = 0
    declared_by: str | None = None  # the name of the source whose output declares it
    declared_in: str | None = None  # a file
    has_folder: bool = True  # False where `path` is only where it is declared
    settings: dict[str, str] = {}  # such as its chart and values files; never a value
    destination: str = ""  # the cluster that Argo CD deploys it to
    deploys: bool = True  # False where its objects are not for the bound cluster
    pinned: Said | None = None  # why a commit would not reach it
    unknown: list[Said] = []  # its inputs that only the cluster knows
    declared: int = 0  # objects that it renders
    matched: int = 0  # live objects within the binding that are among those; only a preview counts them
    # Namespaces in which objects that it declares without one have live namesakes, but no match.
    namesakes_in: list[str] = []

    @property
    def own_path(self) -> str:
        """Return the path from the top of its own repo."""
        return mounts.inside(self.path)

    @property
    def needs_attention(self) -> bool:
        return not self.excluded and bool(self.failure or self.pinned or self.unknown)

    @property
    def needs_network(self) -> bool:
        return self.failure is not None and self.failure.code == "remote_input"


class RepoFinding(BaseModel):
    """One of the binding's repos."""

    id: int
    name: str
    commit: str  # empty if there is no copy of it
    problem: Said | None  # why it could not be fetched; `commit` is then an old one
    allows_network: bool
    is_read: bool  # by any source


class SourceTree(BaseModel):
    problem: Said | None = None  # no repo could be read, so nothing else is known
    commit: str = ""  # of the first repo
    repos: list[RepoFinding] = []
    unbound_repos: list[str] = []  # the addresses that declarations name, and that no bound repo has
    sources: list[SourceFinding] = []
    notes: list[Said] = []  # about files that could not be read


class Origin(BaseModel):
    """One declaration of an object."""

    chain: list[str]  # the names of the sources that lead to it
    files: list[str]  # that decide it
    pinned: Said | None


class Origins(BaseModel):
    problem: Said | None = None  # why it may be declared although no declaration was found
    origins: list[Origin] = []


class EntryCandidate(BaseModel):
    """A folder that the reconciler may have been pointed at. The counts are None where they could not be had."""

    path: str
    repo: int | None = None  # where it lies in a further repo
    repo_name: str | None = None
    values: list[str] = []
    destination: str | None = None
    server: str | None = None
    is_chosen: bool = False
    sources: int | None = None
    not_followed: int | None = None
    declared: int | None = None  # objects within the binding
    matched: int | None = None  # live objects among those
    differing: int = 0  # of a sample of the objects that other candidates declare otherwise, those that run otherwise


class NamespaceFinding(BaseModel):
    live: int = 0
    matched: int = 0
    examples: list[str] = []  # a few live objects without a counterpart


class PreviewFindings(SourceTree):
    """What a preview found."""

    unused_settings: list[str] = []  # paths that have settings but are no source
    values_outside_scope: list[str] = []  # stated values files that edits would go to, and cannot
    cluster_problem: Said | None = None  # nothing was counted
    unlisted_kinds: list[str] = []  # which the cluster would not list
    namespaces: dict[str, NamespaceFinding] = {}  # "" holds the cluster-scoped objects

    @computed_field  # type: ignore[prop-decorator]
    @property
    def live(self) -> int | None:
        """None, never zero, where it could not look."""
        return None if self.problem or self.cluster_problem else sum(each.live for each in self.namespaces.values())

    @computed_field  # type: ignore[prop-decorator]
    @property
    def matched(self) -> int | None:
        return self.live and sum(each.matched for each in self.namespaces.values())

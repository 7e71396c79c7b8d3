"""What a preview found."""

from typing import Annotated

from pydantic import BaseModel, PlainSerializer, computed_field

from app.bindings.wording import say
from app.engine.stage import Layout
from app.messages import Message

# Stored as it is, and worded when it goes out as JSON.
Said = Annotated[Message, PlainSerializer(lambda said: {"code": said.code, "message": say(said)}, when_used="json")]


class SourceFinding(BaseModel):
    path: str
    layout: Layout
    release: str | None
    namespace: str | None  # as stated
    excluded: bool
    failure: Said | None
    declared: int = 0  # objects that it renders
    matched: int = 0  # live objects within the binding that are among those
    # Namespaces in which objects that it declares without one have live namesakes, but no match.
    namesakes_in: list[str] = []


class NamespaceFinding(BaseModel):
    live: int = 0
    matched: int = 0
    examples: list[str] = []  # a few live objects without a counterpart


class Findings(BaseModel):
    problem: Said | None = None  # the repo could not be read, so nothing else is known
    commit: str = ""
    sources: list[SourceFinding] = []
    unused_settings: list[str] = []  # paths that have settings but are no source
    notes: list[Said] = []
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

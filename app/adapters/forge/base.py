"""What Yeke asks of a provider. Every method may raise `ForgeError`, and may be repeated without harm."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Annotated

from pydantic import Field

from app.adapters.forge.api import Api, ForgeError

Link = Annotated[str, Field(pattern=r"^https?://\S+$")]  # it is shown as a link, so it must not be a script


class PullRequestState(StrEnum):
    """What the provider says of a pull request.

    Conflicts are left to git, since providers look for them late and report "not mergeable" meanwhile.
    """

    OPEN = "open"
    CHECKS_FAILING = "checks_failing"
    MERGED = "merged"
    CLOSED = "closed"


@dataclass(frozen=True)
class PullRequest:
    number: int
    url: str
    branch: str
    state: PullRequestState


class Forge(ABC):
    api: Api
    pulls: str  # the path of the repo's pull requests

    def check(self) -> None:
        """Raise unless the credential may open pull requests here.

        A provider checks the credential before the fields, so the refusal of a request without any shows this.
        """
        try:
            self.api.send("POST", self.pulls)
        except ForgeError as error:
            if error.status in (400, 422):
                return
            raise
        raise ForgeError("forge.not_api")

    def open(self, branch: str, base: str, title: str, body: str, since: datetime) -> int:
        """Return the number of the branch's pull request, and open one only if it has never had one.

        `since` is a time before the branch was first pushed.
        """
        if found := self._find(branch, base, since):
            return found
        try:
            return self._create(branch, base, title, body)
        except ForgeError as error:  # every provider refuses a second open one for the same branches
            if error.status in (409, 422) and (found := self._find(branch, base, since)):
                return found
            raise

    @abstractmethod
    def get(self, number: int) -> PullRequest: ...

    def describe(self, number: int, title: str, body: str) -> None:
        self.api.send("PATCH", f"{self.pulls}/{number}", title=title, body=body)

    def close(self, number: int) -> None:
        self.api.send("PATCH", f"{self.pulls}/{number}", state="closed")

    def request_review(self, number: int, reviewer: str) -> None:
        """Ask a user for a review, or a team that is named as "organisation/team"."""
        organisation, _, name = reviewer.rpartition("/")
        field = "team_reviewers" if organisation else "reviewers"
        try:
            self.api.send("POST", f"{self.pulls}/{number}/requested_reviewers", **{field: [name]})
        except ForgeError as error:
            raise ForgeError("forge.unknown_reviewer") if error.status == 404 else error from None

    @abstractmethod
    def add_labels(self, number: int, labels: Sequence[str]) -> None: ...

    @abstractmethod
    def merge_when_checks_pass(self, number: int) -> None:
        """Leave the merge to the provider, which holds it to the branch's protection."""

    @abstractmethod
    def _find(self, branch: str, base: str, since: datetime) -> int | None: ...

    @abstractmethod
    def _create(self, branch: str, base: str, title: str, body: str) -> int: ...

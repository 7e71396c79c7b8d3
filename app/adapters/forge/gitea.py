"""Gitea and Forgejo."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import AwareDatetime, BaseModel

from app.adapters.forge.api import Api, ApiAccess, ForgeError
from app.adapters.forge.base import Forge, Link, PullRequest, PullRequestState


class _Branch(BaseModel):
    label: str  # the branch's name, even once it is deleted
    sha: str
    repo_id: int


class _GiteaPull(BaseModel):
    number: int
    html_url: Link
    state: str
    merged: bool
    head: _Branch
    base: _Branch
    created_at: AwareDatetime


class _Named(BaseModel):
    name: str


class _GiteaStatus(BaseModel):
    state: str = ""


class _GiteaRepo(BaseModel):
    default_merge_style: str


class GiteaForge(Forge):
    def __init__(self, access: ApiAccess) -> None:
        self.api = Api(f"{access.url.removesuffix('/api/v1')}/api/v1", access.ca, lambda: f"token {access.token}")
        self._repo = f"/repos/{access.path}"
        self.pulls = f"{self._repo}/pulls"

    def get(self, number: int) -> PullRequest:
        pull = self.api.get(_GiteaPull, f"{self.pulls}/{number}")
        return PullRequest(number, pull.html_url, pull.head.label, self._state(pull))

    def add_labels(self, number: int, labels: Sequence[str]) -> None:
        added = self.api.ask(list[_Named], "POST", f"{self._repo}/issues/{number}/labels", labels=labels)
        if unknown := set(labels) - {label.name for label in added}:  # Gitea skips these without a word
            raise ForgeError("forge.unknown_label", labels=", ".join(sorted(unknown)))

    def merge_when_checks_pass(self, number: int) -> None:
        style = self.api.get(_GiteaRepo, self._repo).default_merge_style
        try:
            self.api.send("POST", f"{self.pulls}/{number}/merge", Do=style, merge_when_checks_succeed=True)
        except ForgeError as error:
            words = error.message.params.get("words", "")
            if "try again later" in words:
                raise ForgeError("forge.not_ready") from None
            if "already scheduled" not in words:
                raise

    def _state(self, pull: _GiteaPull) -> PullRequestState:
        if pull.state == "closed":
            return PullRequestState.MERGED if pull.merged else PullRequestState.CLOSED
        checks = self.api.get(_GiteaStatus, f"{self._repo}/commits/{pull.head.sha}/status")
        return PullRequestState.CHECKS_FAILING if checks.state in ("failure", "error") else PullRequestState.OPEN

    def _find(self, branch: str, base: str, since: datetime) -> int | None:
        """Search the list back to `since`. It cannot be filtered by branch, but has the newest first."""
        for page in self.api.pages(list[_GiteaPull], self.pulls, state="all", limit="50"):
            for pull in page:
                if (pull.head.label, pull.base.label, pull.head.repo_id) == (branch, base, pull.base.repo_id):
                    return pull.number
            if page and page[-1].created_at < since:
                break
        return None

    def _create(self, branch: str, base: str, title: str, body: str) -> int:
        return self.api.ask(_GiteaPull, "POST", self.pulls, head=branch, base=base, title=title, body=body).number

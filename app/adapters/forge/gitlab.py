"""GitLab, which calls them merge requests."""

from collections.abc import Sequence
from datetime import datetime
from urllib.parse import quote

from pydantic import BaseModel

from app.adapters.forge.api import Api, ApiAccess, ForgeError
from app.adapters.forge.base import Forge, Link, PullRequest, PullRequestState


class _GitLabUser(BaseModel):
    id: int


class _Pipeline(BaseModel):
    status: str


class _Request(BaseModel):
    iid: int
    web_url: Link
    state: str
    sha: str | None
    source_branch: str
    source_project_id: int | None
    target_project_id: int
    reviewers: list[_GitLabUser] = []
    merge_when_pipeline_succeeds: bool = False
    head_pipeline: _Pipeline | None = None  # not in lists


class GitLabForge(Forge):
    def __init__(self, access: ApiAccess) -> None:
        self.api = Api(f"{access.url.removesuffix('/api/v4')}/api/v4", access.ca, lambda: f"Bearer {access.token}")
        self.pulls = f"/projects/{quote(access.path, safe='')}/merge_requests"

    def get(self, number: int) -> PullRequest:
        request = self._read(number)
        is_failing = request.head_pipeline and request.head_pipeline.status == "failed"
        ended = {"merged": PullRequestState.MERGED, "closed": PullRequestState.CLOSED}.get(request.state)
        state = ended or (PullRequestState.CHECKS_FAILING if is_failing else PullRequestState.OPEN)
        return PullRequest(number, request.web_url, request.source_branch, state)

    def describe(self, number: int, title: str, body: str) -> None:
        self._update(number, title=title, description=body)

    def close(self, number: int) -> None:
        self._update(number, state_event="close")

    def request_review(self, number: int, reviewer: str) -> None:
        users = self.api.get(list[_GitLabUser], "/users", username=reviewer)
        if not users:
            raise ForgeError("forge.unknown_reviewer")
        ids = [user.id for user in (*self._read(number).reviewers, users[0])]  # the list replaces the one there
        self._update(number, reviewer_ids=list(dict.fromkeys(ids)))

    def add_labels(self, number: int, labels: Sequence[str]) -> None:
        self._update(number, add_labels=",".join(labels))

    def merge_when_checks_pass(self, number: int) -> None:
        """Turn on auto-merge once a pipeline may pass, since without one GitLab would merge at once."""
        request = self._read(number)
        if request.merge_when_pipeline_succeeds:
            return
        if not request.head_pipeline or request.head_pipeline.status in ("failed", "canceled", "canceling", "skipped"):
            raise ForgeError("forge.not_ready")
        flags = {"auto_merge": True, "merge_when_pipeline_succeeds": True}  # the second is its name before 17.11
        try:
            self.api.send("PUT", f"{self.pulls}/{number}/merge", sha=request.sha, **flags)
        except ForgeError as error:
            if error.status == 401:  # on this route, the answer to a user who may not merge
                raise ForgeError("forge.forbidden", **error.message.params) from None
            raise ForgeError("forge.not_ready") if error.status in (405, 406, 409, 422) else error from None

    def _read(self, number: int) -> _Request:
        return self.api.get(_Request, f"{self.pulls}/{number}")

    def _update(self, number: int, **fields: object) -> None:
        self.api.send("PUT", f"{self.pulls}/{number}", **fields)

    def _find(self, branch: str, base: str, since: datetime) -> int | None:
        """Search the list, leaving out forks' branches of the same name."""
        pages = self.api.pages(list[_Request], self.pulls, state="all", source_branch=branch, target_branch=base)
        return next((it.iid for page in pages for it in page if it.source_project_id == it.target_project_id), None)

    def _create(self, branch: str, base: str, title: str, body: str) -> int:
        fields = {"source_branch": branch, "target_branch": base, "title": title, "description": body}
        return self.api.ask(_Request, "POST", self.pulls, **fields).iid

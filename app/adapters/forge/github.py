"""GitHub and GitHub Enterprise, with a token or as an App."""

import time
from collections.abc import Sequence
from datetime import datetime
from urllib.parse import urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey
from pydantic import AwareDatetime, BaseModel, Field

from app.adapters.forge.api import Api, ApiAccess, ForgeError, quoted
from app.adapters.forge.base import Forge, Link, PullRequest, PullRequestState

_RENEW_SECONDS = 600  # before an App's token expires
_AUTO_MERGE = """
mutation($id: ID!, $method: PullRequestMergeMethod!) {
  enablePullRequestAutoMerge(input: {pullRequestId: $id, mergeMethod: $method}) { clientMutationId }
}"""


class _Head(BaseModel):
    ref: str
    sha: str


class _GitHubPull(BaseModel):
    number: int
    node_id: str
    html_url: Link
    state: str
    merged_at: str | None
    auto_merge: object
    head: _Head


class _GitHubStatus(BaseModel):
    state: str


class _Run(BaseModel):
    conclusion: str | None


class _Runs(BaseModel):
    check_runs: list[_Run]


class _GitHubRepo(BaseModel):
    allow_merge_commit: bool = True
    allow_squash_merge: bool = True


class _Problem(BaseModel):
    message: str
    type: str = ""


class _Mutated(BaseModel):
    errors: list[_Problem] = []


class _Installation(BaseModel):
    id: int


class _GitHubToken(BaseModel):
    token: str = Field(pattern=r"^[!-~]+$", repr=False)
    expires_at: AwareDatetime


_app_tokens: dict[ApiAccess, _GitHubToken] = {}


class GitHubForge(Forge):
    def __init__(self, access: ApiAccess) -> None:
        self._access, self._repo = access, f"/repos/{access.path}"
        self.api = Api(api_root(access.url), access.ca, self._authorization)
        self.pulls = f"{self._repo}/pulls"

    def token(self) -> str:
        """Return the stored token, or one of the App's that reaches only this repo. Git takes either."""
        if self._access.token:
            return self._access.token
        token = _app_tokens.get(self._access)
        if token is None or token.expires_at.timestamp() - time.time() < _RENEW_SECONDS:
            app = Api(self.api.root, self._access.ca, lambda: f"Bearer {self._signed_by_the_app()}")
            tokens = f"/app/installations/{app.get(_Installation, f'{self._repo}/installation').id}/access_tokens"
            token = app.ask(_GitHubToken, "POST", tokens, repositories=[self._access.path.rpartition("/")[2]])
            _app_tokens[self._access] = token
        return token.token

    def check(self) -> None:
        _app_tokens.pop(self._access, None)  # a token keeps the permissions that the App had when it was made
        super().check()

    def get(self, number: int) -> PullRequest:
        pull = self.api.get(_GitHubPull, f"{self.pulls}/{number}")
        return PullRequest(number, pull.html_url, pull.head.ref, self._state(pull))

    def add_labels(self, number: int, labels: Sequence[str]) -> None:
        self.api.send("POST", f"{self._repo}/issues/{number}/labels", labels=labels)

    def merge_when_checks_pass(self, number: int) -> None:
        """Turn on auto-merge. A plain merge is no substitute, since a token may be let past the protection."""
        pull = self.api.get(_GitHubPull, f"{self.pulls}/{number}")
        if pull.auto_merge:
            return
        repo = self.api.get(_GitHubRepo, self._repo)
        method = "SQUASH" if repo.allow_squash_merge else "MERGE" if repo.allow_merge_commit else "REBASE"
        graphql = Api(self.api.root.removesuffix("/v3"), self._access.ca, self._authorization)
        variables = {"id": pull.node_id, "method": method}
        for problem in graphql.ask(_Mutated, "POST", "/graphql", query=_AUTO_MERGE, variables=variables).errors:
            cause = "rate_limited" if problem.type.startswith("RATE_LIMIT") else "refused"
            raise ForgeError(f"forge.{cause}", words=quoted(problem.message))

    def _state(self, pull: _GitHubPull) -> PullRequestState:
        if pull.state == "closed":
            return PullRequestState.MERGED if pull.merged_at else PullRequestState.CLOSED
        is_failing = self._is_failing(f"{self._repo}/commits/{pull.head.sha}")
        return PullRequestState.CHECKS_FAILING if is_failing else PullRequestState.OPEN

    def _is_failing(self, commit: str) -> bool:
        """Read both statuses and check runs. Each needs a permission of their own, which a credential may lack."""
        for read in (self._has_failed_status, self._has_failed_run):
            try:
                if read(commit):
                    return True
            except ForgeError as error:
                if error.message.key != "forge.forbidden":
                    raise
        return False

    def _has_failed_status(self, commit: str) -> bool:
        return self.api.get(_GitHubStatus, f"{commit}/status").state == "failure"

    def _has_failed_run(self, commit: str) -> bool:
        pages = self.api.pages(_Runs, f"{commit}/check-runs", per_page="100")
        return any(run.conclusion in ("failure", "timed_out") for page in pages for run in page.check_runs)

    def _find(self, branch: str, base: str, since: datetime) -> int | None:
        head = f"{self._access.path.partition('/')[0]}:{branch}"
        found = self.api.get(list[_GitHubPull], self.pulls, state="all", head=head, base=base)
        return found[0].number if found else None

    def _create(self, branch: str, base: str, title: str, body: str) -> int:
        return self.api.ask(_GitHubPull, "POST", self.pulls, head=branch, base=base, title=title, body=body).number

    def _authorization(self) -> str:
        return f"Bearer {self.token()}"

    def _signed_by_the_app(self) -> str:
        now = int(time.time())  # GitHub allows ten minutes, and its clock may differ
        claims = {"iss": self._access.app_id, "iat": now - 60, "exp": now + 480}
        return jwt.encode({"alg": "RS256"}, claims, RSAKey.import_key(self._access.app_key))


def api_root(url: str) -> str:
    """Return the API's address: another host for GitHub's own sites, and a path for Enterprise Server."""
    host = urlsplit(url).netloc.lower()
    if host in ("github.com", "api.github.com") or host.endswith(".ghe.com"):
        return f"https://api.{host.removeprefix('api.')}"
    return f"{url.removesuffix('/api/v3')}/api/v3"

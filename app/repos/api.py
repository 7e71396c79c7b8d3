from datetime import datetime

from flask import request
from pydantic import field_validator

from app.accounts.models import Role
from app.messages import Message
from app.repos import chart_logins, connection_test, keys, service
from app.repos.forms import HostKey, NewChartLogin, NewKey, NewRepo, RepoChange
from app.repos.models import BoxDefault, Provider
from app.repos.wording import say
from app.web.access import allow, user
from app.web.api import Listing, Reply, api_blueprint, json_route

bp = api_blueprint("repos")


class FindingReply(Reply):
    row: str
    code: str
    message: str


class ConnectionTestReply(Reply):
    status: str
    at: datetime | None
    reachable: bool | None
    key_accepted: bool | None
    writable: bool | None
    file_count: int | None
    pull_requests: bool | None
    problems: list[FindingReply]

    @field_validator("problems", mode="before")
    @classmethod
    def _worded(cls, problems: dict[str, Message]) -> list[FindingReply]:
        return [FindingReply(row=row, code=it.code, message=say(it)) for row, it in problems.items()]


class ChartLoginReply(Reply):
    id: int
    address: str
    has_login: bool
    has_ca: bool


class RepoReply(Reply):
    id: int
    name: str
    remote: str
    other_addresses: list[str]
    branch: str
    default_branch: str | None
    scope: str
    reflect_by_default: BoxDefault
    allow_network: bool
    proposal_prefix: str
    committer_name: str
    committer_email: str
    sign_commits: bool
    signing_public_key: str | None
    provider: Provider | None
    web_url: str | None
    api_url: str | None
    has_api_token: bool
    github_app_id: str | None
    reviewers: list[str]
    labels: list[str]
    merge_when_checks_pass: bool
    public_key: str
    next_public_key: str | None
    host_fingerprint: str | None
    host_key_changed: bool
    host_key_verified: bool
    has_token: bool
    token_username: str | None
    ca_certificate: str | None
    chart_logins: list[ChartLoginReply]
    last_push_refused: bool
    test: ConnectionTestReply


@bp.before_request
def _only_read_without_licence() -> None:
    if request.method not in ("GET", "HEAD"):
        service.require_licence()


@bp.get("/repos")
@allow(Role.ADMIN)
@json_route()
def list_repos() -> Listing[RepoReply]:
    return Listing(items=[RepoReply.model_validate(repo) for repo in service.all_repos()])


@bp.post("/repos")
@allow(Role.ADMIN)
@json_route(201)
def create_repo(body: NewRepo) -> RepoReply:
    """Add the reply's `public_key` at the provider, with write access."""
    return RepoReply.model_validate(service.create(user(), body))


@bp.get("/repos/<int:repo_id>")
@allow(Role.ADMIN)
@json_route()
def show_repo(repo_id: int) -> RepoReply:
    return RepoReply.model_validate(service.get(repo_id))


@bp.patch("/repos/<int:repo_id>")
@allow(Role.ADMIN)
@json_route()
def update_repo(repo_id: int, body: RepoChange) -> RepoReply:
    """Any change makes the repo untested again. Another host or port clears the pin and the tokens."""
    repo = service.get(repo_id)
    service.update(user(), repo, body.model_dump(exclude_unset=True))
    return RepoReply.model_validate(repo)


@bp.delete("/repos/<int:repo_id>")
@allow(Role.ADMIN)
@json_route(204)
def delete_repo(repo_id: int) -> None:
    """Refused while a cluster is bound to it. The public key stays at the provider until it is removed there."""
    service.delete(user(), service.get(repo_id))


@bp.post("/repos/<int:repo_id>/test")
@allow(Role.ADMIN)
@json_route(202)
def start_test(repo_id: int) -> RepoReply:
    """Poll the repo until `test.status` is no longer "running"."""
    repo = service.get(repo_id)
    connection_test.start(user(), repo)
    return RepoReply.model_validate(repo)


@bp.post("/repos/<int:repo_id>/host-key")
@allow(Role.ADMIN)
@json_route()
def pin_host_key(repo_id: int, body: HostKey) -> RepoReply:
    """Stored only if the server offers a key with this fingerprint right now."""
    repo = service.get(repo_id)
    keys.pin_typed_fingerprint(user(), repo, body)
    return RepoReply.model_validate(repo)


@bp.post("/repos/<int:repo_id>/rotation")
@allow(Role.ADMIN)
@json_route()
def start_rotation(repo_id: int, body: NewKey) -> RepoReply:
    """Makes `next_public_key`. The old key serves until a connection test passes with the new one."""
    repo = service.get(repo_id)
    keys.start_rotation(user(), repo, body)
    return RepoReply.model_validate(repo)


@bp.delete("/repos/<int:repo_id>/rotation")
@allow(Role.ADMIN)
@json_route(204)
def cancel_rotation(repo_id: int) -> None:
    keys.cancel_rotation(user(), service.get(repo_id))


@bp.post("/repos/<int:repo_id>/chart-logins")
@allow(Role.ADMIN)
@json_route()
def add_chart_login(repo_id: int, body: NewChartLogin) -> RepoReply:
    """Replaces a login for the same address. Its parts are never returned."""
    repo = service.get(repo_id)
    chart_logins.add(user(), repo, body)
    return RepoReply.model_validate(repo)


@bp.delete("/repos/<int:repo_id>/chart-logins/<int:login_id>")
@allow(Role.ADMIN)
@json_route(204)
def remove_chart_login(repo_id: int, login_id: int) -> None:
    chart_logins.remove(user(), service.get(repo_id), login_id)

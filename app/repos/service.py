from collections.abc import Mapping
from typing import Any

from flask_babel import gettext as _
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import selectinload

from app.accounts.models import User
from app.adapters import ssh
from app.adapters.charts.access import is_unencrypted
from app.adapters.git.address import Address
from app.clusters.models import Cluster
from app.platform import audit
from app.platform.db import session
from app.platform.entitlement import gitops_licensed
from app.platform.errors import Conflict, Forbidden, Invalid, NotFound
from app.repos import connection, forges, keys, providers
from app.repos.forms import NewRepo
from app.repos.models import Provider, Repo, place_of

MAKES_PLANS_STALE = {"remote", "other_addresses", "branch", "scope", "allow_network"}
API_SECRETS = ("api_token", "github_app_key")
SECRETS = {"token", *API_SECRETS}
NOT_AUDITED_IN_FULL = {*SECRETS, "ca_certificate"}


def require_licence() -> None:
    if not gitops_licensed():
        raise Forbidden(
            _("GitOps mode is not licensed, so repos cannot be changed or tested. Their stored settings are kept.")
        )


def all_repos() -> list[Repo]:
    return list(session.scalars(select(Repo).order_by(Repo.name).options(selectinload(Repo.chart_logins))))


def get(repo_id: int) -> Repo:
    repo = session.get(Repo, repo_id)
    if repo is None:
        raise NotFound(_("There is no such repo."))
    return repo


def records_of_remote(repo_id: int | None) -> list[int]:
    """Return the ids of all records of this one's remote and branch, its own first."""
    repo = session.get(Repo, repo_id) if repo_id else None
    if repo is None:
        return [repo_id] if repo_id else []
    others = session.execute(select(Repo.id, Repo.remote).filter_by(branch=repo.branch).where(Repo.id != repo.id))
    return [repo.id, *(its_id for its_id, remote in others if place_of(remote) == repo.place)]


def bound_clusters(repo: Repo) -> list[Cluster]:
    clusters = session.scalars(select(Cluster).where(Cluster.binding.has()).order_by(Cluster.name))
    return [cluster for cluster in clusters if cluster.binding and repo in cluster.binding.repos]


def create(actor: User | None, new: NewRepo) -> Repo:
    _check_token(new.remote, new.token)
    values = new.model_dump(exclude={"key_type"})
    repo = Repo(**values)
    _check_api_credential(repo)
    repo.private_key, repo.public_key = keys.generate(repo, new.key_type)
    session.add(repo)
    audit.record(actor, "repo.created", repo.name, **_audited(values), key=ssh.fingerprint(repo.public_key))
    keys.provide_signing_key(actor, repo)
    _commit_under_its_name()
    return repo


def update(actor: User | None, repo: Repo, values: Mapping[str, Any]) -> None:
    """`values` are fields of `RepoChange`. Without a new token the stored one is kept."""
    remote, token = values.get("remote", repo.remote), values.get("token")
    _check_token(remote, token)
    wanted = {**values, "token": token or repo.token}
    address = Address.parse(remote)
    if (address.is_ssh, address.server) != (repo.address.is_ssh, repo.address.server):
        # Neither may be carried to another server. A stop stays until a fingerprint is typed, or TLS takes over.
        wanted |= {"token": token, "host_key": None, "host_key_changed": repo.host_key_changed and address.is_ssh}
    wanted |= _api_secrets(repo, values)
    changed = {name: value for name, value in wanted.items() if value != getattr(repo, name)}
    if not changed:
        return
    audit.record(actor, "repo.changed", repo.name, **_audited(changed))
    for name, value in changed.items():
        setattr(repo, name, value)
    if changed.keys() & MAKES_PLANS_STALE:
        repo.version = Repo.version + 1
    if "remote" in changed:
        repo.default_branch = None
    if changed.keys() & {"remote", "branch"}:
        repo.last_push_refused = False
    if changed.keys() & {"remote", "token", "token_username", "github_app_id", "github_app_key"}:
        repo.key_problem = None
    keys.provide_signing_key(actor, repo)
    repo.forget_test()
    _commit_under_its_name()
    if "remote" in changed:
        connection.tidy_mirrors()


def delete(actor: User | None, repo: Repo) -> None:
    """The database refuses it while a binding exists, also one made this very moment."""
    session.delete(repo)
    audit.record(actor, "repo.deleted", repo.name, remote=repo.remote, key=ssh.fingerprint(repo.public_key))
    try:
        session.commit()
    except IntegrityError:
        session.rollback()
        clusters = ", ".join(cluster.name for cluster in bound_clusters(repo))
        raise Conflict(
            _("This repo cannot be deleted while clusters are bound to it. Unbind these: %(names)s.", names=clusters)
        ) from None
    connection.tidy_mirrors()


def _check_token(remote: str, token: str | None) -> None:
    if token and Address.parse(remote).is_ssh:
        raise Invalid(token=_("An SSH remote uses the deploy key. Leave this empty, or use the https address."))


def _api_secrets(repo: Repo, values: Mapping[str, Any]) -> dict[str, str | None]:
    """Return the API token and the App's key as they are to be stored. Neither is carried to another server."""
    names = ("remote", "provider", "web_url", "api_url", "github_app_id", *API_SECRETS)
    edited = Repo(**{name: values.get(name, getattr(repo, name)) for name in names})
    if forges.api_server(edited) != forges.api_server(repo):
        edited.api_token, edited.github_app_key = values.get("api_token"), values.get("github_app_key")
    if not edited.github_app_id:
        edited.github_app_key = values.get("github_app_key")
    _check_api_credential(edited)
    return {name: getattr(edited, name) for name in API_SECRETS}


def _check_api_credential(repo: Repo) -> None:
    provider = providers.provider_of(repo)
    if bool(repo.github_app_id) != bool(repo.github_app_key):
        missing = "github_app_key" if repo.github_app_id else "github_app_id"
        raise Invalid(**{missing: _("A GitHub App needs both its ID and its private key.")})
    if repo.github_app_id and (provider is not Provider.GITHUB or repo.api_token):
        raise Invalid(github_app_id=_("An App serves only GitHub, and only in place of an API token."))
    if repo.api_token and provider not in forges.FORGES and (provider or not repo.api_url):
        raise Invalid(provider=_("Yeke opens pull requests on GitHub, GitLab, Gitea and Forgejo. Choose one of them."))
    if repo.has_api_credential and is_unencrypted(forges.api_site(repo)):
        raise Invalid(api_url=_("Plain http would send the token unencrypted. Use the https address."))


def _audited(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: "(set)" if value and name in NOT_AUDITED_IN_FULL else value for name, value in values.items()}


def _commit_under_its_name() -> None:
    try:
        session.commit()
    except IntegrityError:
        session.rollback()
        raise Invalid(name=_("Another repo has this name. Choose a different one.")) from None

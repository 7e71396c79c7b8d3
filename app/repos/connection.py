"""From a repo's record to its remote: the mirror, the pin, and what a commit needs."""

import hashlib
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session
from sqlalchemy.orm.attributes import set_committed_value

from app.adapters import ssh
from app.adapters.git import Access, GitError, Mirror, Person
from app.adapters.git.address import Address
from app.adapters.git.refusals import classify
from app.messages import Message
from app.platform.audit import Event
from app.platform.db import engine, session
from app.platform.settings import settings
from app.repos import forges, providers
from app.repos.models import HostPin, Repo

T = TypeVar("T")
MIRRORS_KEPT = 16


def mirror(repo: Repo) -> Mirror:
    """Raises GitError if the host key has changed, or is still to be pinned and the server does not answer."""
    if repo.host_key_changed:
        raise GitError("host_key_changed", server=repo.address.server)
    return _mirror(repo.id, _folder_of(repo), access(repo))


def committer(repo: Repo) -> Person:
    return Person(repo.committer_name, repo.committer_email)


def signing_key(repo: Repo) -> str | None:
    return repo.signing_private_key if repo.sign_commits else None


def pull_request_url(repo: Repo, branch: str) -> str | None:
    """The page that opens a pull request from `branch`. None where the provider is unknown."""
    return providers.page_url(repo, "pull_request", base=repo.branch, head=branch)


def commit_url(repo: Repo, sha: str) -> str | None:
    return providers.page_url(repo, "commit", sha=sha)


def learn_provider(repo: Repo, said: str) -> None:
    """Most hosts of an intranet do not tell their provider by their name, and a proposal needs its link."""
    if providers.provider_of(repo) is None and (hint := providers.hinted_at(repo, said)):
        found = {"provider": hint[0], "web_url": repo.web_url or hint[1]}
        _record(repo.id, Repo.provider.is_(None) & (Repo.remote == repo.remote), found, "repo.changed", **found)


def learn_default_branch(repo: Repo) -> None:
    """Ask the remote what HEAD means, and store it. A change makes plans stale. Raises GitError."""
    branch = mirror(repo).default_branch()
    same_remote = Repo.remote == repo.remote
    if repo.default_branch is None:
        with Session(engine()) as own, own.begin():
            unasked = update(Repo).where(Repo.id == repo.id, same_remote, Repo.default_branch.is_(None))
            own.execute(unasked.values(default_branch=branch))
    elif repo.default_branch != branch:
        values = {"default_branch": branch, "version": Repo.version + 1}
        _record(repo.id, same_remote & (Repo.default_branch != branch), values, "repo.changed", default_branch=branch)
        session.expire(repo, ["version"])
    set_committed_value(repo, "default_branch", branch)


def access(repo: Repo) -> Access:
    """A first connection takes over the server's earlier pin, or else pins the key that the server offers."""
    if not repo.address.is_ssh:
        renewed = None if repo.token else forges.app_token(repo)
        return Access(
            repo.remote, token=repo.token, renewed_token=renewed, username=repo.token_username, ca=repo.ca_certificate
        )
    return Access(repo.remote, private_key=repo.private_key, host_key=repo.host_key or _pin(repo))


def ask_server(address: Address, question: Callable[[str, int], T]) -> T:
    try:
        return question(address.host, address.port)
    except OSError as error:
        raise classify(error.strerror or str(error), server=address.server) from error


def note_host_key(repo_id: int, pin: str | None, *, changed: bool) -> None:
    """Stops or resumes all traffic, unless an admin has pinned another key since."""
    action = "repo.host_key_changed" if changed else "repo.host_key_restored"
    unnoted = (Repo.host_key == pin) & (Repo.host_key_changed != changed)
    _record(repo_id, unnoted, {"host_key_changed": changed}, action)


def tidy_mirrors() -> None:
    """Each host has its own. Those of deleted repos and earlier remotes go, and so do old proposal branches."""
    folders = list(_mirrors_folder().glob("*.git"))  # first, so that a new repo's is not taken for a stray
    repos = {_folder_of(repo): repo for repo in session.scalars(select(Repo))}
    for folder in folders:
        if repo := repos.get(folder):
            Mirror(folder, Access(repo.remote)).forget_idle_branches(but=repo.branch)
        else:
            shutil.rmtree(folder, ignore_errors=True)
            Path(f"{folder}.lock").unlink(missing_ok=True)


def _folder_of(repo: Repo) -> Path:
    return _mirrors_folder() / f"{repo.id}-{hashlib.sha256(repo.remote.encode()).hexdigest()[:12]}.git"


def _mirrors_folder() -> Path:
    return settings().data_dir / "mirrors"


@lru_cache(MIRRORS_KEPT)
def _mirror(repo_id: int, folder: Path, access: Access) -> Mirror:
    return Mirror(folder, access, watch=partial(_watch, repo_id, access))


def _watch(repo_id: int, used: Access, error: GitError | None) -> None:
    """Keeps the record's findings true between tests. None stands for a push that went through."""
    if error is None or error.message.code in ("key_refused", "key_read_only"):
        _note_key_problem(repo_id, used, error.message if error else None)
    elif error.message.code == "host_key_changed":
        note_host_key(repo_id, used.host_key, changed=True)


def _note_key_problem(repo_id: int, used: Access, problem: Message | None) -> None:
    with suppress(SQLAlchemyError), Session(engine()) as own:  # it must not turn a push that landed into a failure
        repo = own.get(Repo, repo_id)
        if repo is None or repo.remote != used.remote or repo.key_problem == problem:
            return
        if (used.private_key or used.token) in (repo.private_key, repo.token):
            repo.key_problem = problem
            own.commit()


def _pin(repo: Repo) -> str:
    key = _earlier_pin(repo.address) or _pin_on_sight(repo)
    same_remote = Repo.remote == repo.remote
    details = {"server": repo.address.server, "fingerprint": ssh.fingerprint(key)}
    _record(repo.id, same_remote & Repo.host_key.is_(None), {"host_key": key}, "repo.host_pinned", **details)
    with Session(engine()) as own:  # of two first connections, one pins and both obey
        pin = own.scalar(select(Repo.host_key).where(Repo.id == repo.id, same_remote))
    if pin is None:
        raise GitError("unreachable.record_changed")
    set_committed_value(repo, "host_key", pin)
    return pin


def _earlier_pin(address: Address) -> str | None:
    """Return the key that was last pinned for this server, under any record."""
    pins = session.scalars(select(HostPin).order_by(HostPin.id.desc())).all()
    known = ((Address.parse(pin.remote), pin.host_key) for pin in pins)
    server = address.host.rstrip("."), address.port
    return next((key for other, key in known if (other.host.rstrip("."), other.port) == server), None)


def _pin_on_sight(repo: Repo) -> str:
    if repo.host_key_changed:  # the new address may be another name of the server whose key changed
        raise GitError("host_key_changed", server=repo.address.server)
    offered = ask_server(repo.address, ssh.host_key)
    with Session(engine()) as own, own.begin():
        own.add(HostPin(remote=repo.remote, host_key=offered))
    return offered


def _record(repo_id: int, condition: ColumnElement[bool], values: dict[str, Any], action: str, **details: str) -> None:
    """In a transaction of its own: it must stand whatever becomes of the caller's, and must not commit that one."""
    with Session(engine()) as own, own.begin():
        name = own.scalar(update(Repo).where(Repo.id == repo_id, condition).values(values).returning(Repo.name))
        if name is not None:
            own.add(Event(actor=None, action=action, subject=name, details=details))

"""The findings: the host, the key, the files under the scope, and the credential for pull requests."""

import secrets
from dataclasses import replace
from typing import Any

from sqlalchemy import select, update

from app.accounts.models import User
from app.adapters import ssh
from app.adapters.forge import ForgeError
from app.adapters.git import GitError
from app.adapters.git.probe import Probe, probing
from app.messages import message
from app.platform import audit, leases
from app.platform.db import now, session
from app.platform.queue import enqueue, enqueue_now
from app.repos import connection, forges
from app.repos.models import ConnectionTest, Repo


def start(actor: User | None, repo: Repo) -> None:
    repo.test_run = secrets.randbits(31)
    repo.test_findings = ConnectionTest(status="running", at=now()).model_dump(mode="json")
    audit.record(actor, "repo.test_started", repo.name)
    enqueue("jobs.repos.test_connection", repo.id, repo.test_run)
    session.commit()


def run(repo_id: int, test_run: int) -> None:
    with leases.held(_lease_name(repo_id, test_run)) as held:
        repo = session.get(Repo, repo_id)
        if not held or repo is None or repo.test_run != test_run or repo.test.status != "running":
            return
        if held.is_hopeless:
            _finish(repo, ConnectionTest(problems={"test": message("test_interrupted")}))
        else:
            _run(repo)


def ring_for_lost_tests() -> None:
    working = leases.live()
    for repo in session.scalars(select(Repo).where(Repo.test_findings["status"].as_string() == "running")):
        if repo.test_run and repo.test.status == "running" and _lease_name(repo.id, repo.test_run) not in working:
            enqueue_now("jobs.repos.test_connection", repo.id, repo.test_run)


def _lease_name(repo_id: int, test_run: int) -> str:
    return f"test:{repo_id}:{test_run}"


def _run(repo: Repo) -> None:
    test = ConnectionTest(status="running")
    try:
        try:
            _examine(repo, test)
        except GitError as error:
            _place(error, test)
        _examine_api(repo, test)
    except BaseException:
        test.problems["test"] = message("test_interrupted")
        raise
    finally:
        _finish(repo, test)


def _examine(repo: Repo, test: ConnectionTest) -> None:
    """Reading comes first, because some servers create a missing repo when asked about a push."""
    access = connection.access(repo)
    with probing(replace(access, private_key=repo.next_private_key or access.private_key)) as probe:
        _count_files(probe, repo, test)
        test.reachable = test.key_accepted = True
        _store(repo, test)
        session.commit()
        probe.check_write_access()
        test.writable = True


def _examine_api(repo: Repo, test: ConnectionTest) -> None:
    if "host" in test.problems:
        return
    if forge := forges.forge(repo):
        try:
            forge.check()
            test.pull_requests = True
        except ForgeError as error:
            test.pull_requests, test.problems["pull_requests"] = None if error.is_transient else False, error.message
    elif repo.has_api_credential:
        test.problems["pull_requests"] = message("forge.unknown_provider")


def _count_files(probe: Probe, repo: Repo, test: ConnectionTest) -> None:
    try:
        paths = probe.files(repo.branch)
    except GitError as error:
        if error.message.key not in ("unreachable.no_branch", "unreachable.empty"):
            raise
        test.problems["files"] = error.message
        return
    if repo.scope in paths:
        test.problems["files"] = message("scope_is_file", scope=repo.scope)
        return
    test.file_count = sum(repo.scope == "." or path.startswith(f"{repo.scope}/") for path in paths)
    if not test.file_count:
        test.problems["files"] = message("scope_is_empty", scope=repo.scope, branch=repo.branch)


def _place(error: GitError, test: ConnectionTest) -> None:
    """Puts a failure in its row, with what it proves about the rows before."""
    problem = error.message
    if problem.code == "key_refused":
        test.reachable, test.key_accepted, test.problems["key"] = True, False, problem
    elif problem.code == "key_read_only":
        test.reachable, test.key_accepted, test.writable, test.problems["key"] = True, True, False, problem
    elif problem.key == "unreachable.mirror":
        test.problems["test"] = problem
    elif test.reachable and problem.code != "host_key_changed":
        test.problems["key"] = problem
    else:
        test.reachable, test.problems["host"] = False, problem


def _finish(repo: Repo, test: ConnectionTest) -> None:
    git_works = test.writable and test.file_count is not None
    api_fails = test.pull_requests is False and repo.has_api_credential  # a remote's token need not serve for both
    test.status = "passed" if git_works and not api_fails else "failed"
    has_changed = "host" in test.problems and test.problems["host"].code == "host_key_changed"
    if repo.host_key and (has_changed or test.reachable):
        connection.note_host_key(repo.id, repo.host_key, changed=has_changed)
    new_key = repo.next_public_key if git_works and repo.address.is_ssh else None
    changes = _rotated(repo) if new_key else {}
    if new_key or not repo.is_rotating:  # these findings are of the key that serves
        changes["key_problem"] = None
    if _store(repo, test, **changes):
        audit.record(None, "repo.tested", repo.name, **test.model_dump(exclude={"at", "problems"}))
        if new_key:
            old_key = ssh.fingerprint(repo.public_key)
            audit.record(None, "repo.key_rotated", repo.name, old=old_key, new=ssh.fingerprint(new_key))
    session.commit()


def _rotated(repo: Repo) -> dict[str, str | None]:
    return {
        "retired_public_key": repo.public_key,
        "private_key": repo.next_private_key,
        "public_key": repo.next_public_key,
        "next_private_key": None,
        "next_public_key": None,
    }


def _store(repo: Repo, test: ConnectionTest, **more: Any) -> bool:
    """False if the record was edited or another test begun meanwhile: these findings are then of no use."""
    test.at = now()
    store = update(Repo).filter_by(id=repo.id, test_run=repo.test_run).returning(Repo.id)
    store = store.values(test_findings=test.model_dump(mode="json"), **more)
    return session.scalar(store, execution_options={"synchronize_session": False}) is not None

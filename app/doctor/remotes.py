"""Checks of what Yeke connects to. Nothing is written to any of them."""

from collections.abc import Iterator

from sqlalchemy import select

from app.adapters.cluster import ClusterError
from app.adapters.git import GitError
from app.adapters.git.probe import probing
from app.clusters.connection import connect
from app.clusters.models import Cluster
from app.doctor import CheckResult
from app.operations.wording import WORDING
from app.platform import outbox
from app.platform.db import session
from app.repos import connection
from app.repos.models import Repo
from app.repos.service import all_repos


def clusters() -> Iterator[CheckResult]:
    found = session.scalars(select(Cluster).filter_by(removed_at=None).order_by(Cluster.name)).all()
    if not found:
        yield CheckResult("warning", "There is no cluster; register one under Clusters.")
    yield from map(_cluster, found)


def _cluster(cluster: Cluster) -> CheckResult:
    try:
        kube = connect(cluster)
        version = kube.version()
        kube.kinds()  # anyone may ask for the version, but this takes a credential
    except ClusterError as error:
        return CheckResult("problem", f"{cluster.name}: {error.message.say(WORDING)}")
    if cluster.binding is None:
        return CheckResult("warning", f"{cluster.name} answers, but its changes reach no repo; bind it under Clusters.")
    return CheckResult("ok", f"{cluster.name} runs Kubernetes {version}, and accepts the credential.")


def repos() -> Iterator[CheckResult]:
    found = all_repos()
    if not found:
        yield CheckResult("warning", "There is no repo; add one under Administration → GitOps repos.")
    yield from map(_repo, found)


def _repo(repo: Repo) -> CheckResult:
    if repo.address.is_ssh and not repo.host_key:  # connecting would pin it, with no admin looking
        return CheckResult("warning", f"{repo.name} has no pinned host key yet; test the connection on its page.")
    try:
        if repo.host_key_changed:
            raise GitError("host_key_changed", server=repo.address.server)
        with probing(connection.access(repo)) as probe:
            probe.files(repo.branch)
            probe.check_write_access()
    except GitError as error:
        return CheckResult("problem", f"{repo.name}: {error.message.say(WORDING)}")
    return CheckResult("ok", f"{repo.name} has the branch {repo.branch}, and lets Yeke write.")


def webhook() -> Iterator[CheckResult]:
    destinations, attempts = outbox.destinations(), outbox.last_attempts()
    if not destinations:
        yield CheckResult("ok", "None is set.")
    for each in destinations:
        last = attempts.get(each.id)
        if last is None:
            yield CheckResult("ok", f"There has been nothing to send to {each.name}.")
        elif last.problem:
            cure = f"check the receiver, the address of {each.name} and, for an SSLError, YEKE_CA_FILE"
            yield CheckResult("warning", f"The last notice was not delivered ({last.problem}); {cure}.")
        else:
            yield CheckResult("ok", f"The last notice to {each.name} was delivered.")

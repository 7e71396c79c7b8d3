"""Whether an address and a revision in a declaration mean a bound repo and its tracked branch."""

import re
from collections.abc import Iterable

from app.engine.scope import RepoScope, Scope

IN_CLUSTER_NAME, IN_CLUSTER_SERVER = "in-cluster", "https://kubernetes.default.svc"
_ADDRESS = re.compile(r"(?:\w[\w+]*://(?:[^/]*@)?([^/]*?)(?::\d+)?/|(?:[^/:]*@)?([^/:]*)[:/])(.*)")
# Where a provider's SSH and HTTPS addresses of one repo differ in more than the protocol.
_SPELLINGS = (
    (re.compile(r"^ssh\.dev\.azure\.com/v3/"), "dev.azure.com/"),
    (re.compile(r"^(?:ssh|altssh|www)\.(?=github\.com|gitlab\.com|bitbucket\.org)"), ""),
    (re.compile(r"^([^/]+)/scm/|/_git(?=/)"), lambda found: f"{found[1]}/" if found[1] else ""),
)


def repo_at(scope: Scope, address: str, revision: str = "") -> RepoScope | None:
    """Returns the bound repo that has the address. Of two branches of one remote, the one that the revision means."""
    found = [repo for repo in scope.repos if has_address(repo.addresses, address)]
    return max(found, key=lambda repo: is_tracked(repo, revision), default=None)


def has_address(known: Iterable[str], address: str) -> bool:
    return normalised(address) in map(normalised, known)


def is_tracked(repo: RepoScope, revision: str) -> bool:
    """Returns whether a commit to the tracked branch moves the revision."""
    branch = revision.removeprefix("refs/heads/")
    return repo.branch == ((repo.default_branch or repo.branch) if branch in ("", "HEAD") else branch)


def shown(address: str) -> str:
    """Returns the address without a login, which may be a token."""
    return re.sub(r"(?<=://)[^/]*@", "", address.partition("?")[0])


def normalised(address: str) -> str:
    """Returns host and path, without protocol, user, port or ".git"."""
    found = _ADDRESS.fullmatch(address.strip().lower())
    text = f"{found[1] or found[2]}/{found[3].strip('/').removesuffix('.git')}" if found else address
    for pattern, replacement in _SPELLINGS:
        text = pattern.sub(replacement, text)
    return text

"""Classifies what ssh, git and the providers say when they refuse. What is not in the table is quoted."""

import re
from collections.abc import Iterable

from app.adapters.git.errors import GitError, LostRace, Protected

# The first match wins, so the narrower wordings come first.
REFUSALS: dict[str, tuple[str, ...]] = {
    "host_key_changed": ("^Host key verification failed",),  # from our ssh, not after "remote:" from a hook's
    "unreachable.mirror": ("^(fatal|error): .*No space left on device$",),
    "push_refused.secret": (
        "GH009|GITHUB PUSH PROTECTION|Push cannot contain secrets",  # GitHub
        "Secrets detected|file name .* was prohibited by the pattern",  # GitLab
        "VS403654",  # Azure DevOps
    ),
    "push_refused.name_taken": ("exists; cannot create", "refname conflict"),
    "push_refused.lost_race": (
        r"\((non-fast-forward|fetch first|stale info|reference already exists)\)",
        "cannot lock ref",
        "incorrect old value provided",
        "TF401028",  # Azure DevOps: already updated by another client
    ),
    "push_refused.unsigned": (
        "Commits must have (verified|valid) signatures",  # GitHub
        "Commit must be signed",  # GitLab
        "is protected from unverified commit",  # Gitea
    ),
    # GitHub gives these the code of a protected branch, but they are about the commit, and a proposal would not help.
    "push_refused.rule": (
        "File (path|extension|size|path length) .*(restricted|exceed|limit)",
        "(Commit message|Commit author email|Committer email)( address)? must",
    ),
    "push_refused.protected": (
        "GH006|GH013|protected branch hook declined|due to repository rule violations",  # GitHub
        "not allowed to push code to protected branches",  # GitLab
        "Not allowed to push to protected branch|is protected from|protected branch .* can not be pushed to",  # Gitea
        "Permission denied to update branch",  # Bitbucket Cloud
        "can only be modified through pull requests",  # Bitbucket Data Center
        "TF402455",  # Azure DevOps
    ),
    "key_read_only.archived": (
        "Repo: .* is archived|This repo is archived",  # Gitea
        "This repository was archived",  # GitHub
        "push code to an archived project",  # GitLab
    ),
    "key_refused.other_repo": (
        r"Public \(Deploy\) Key: .* is not authorized to",  # Gitea
        "denied to deploy key",  # GitHub
    ),
    "key_read_only": (
        "has been marked as read only|Write access to repository not granted|Permission to .* denied to",  # GitHub
        "deploy key does not have write access|not allowed to (upload|push) code",  # GitLab
        "is not authorized to write to|User permission denied for writing",  # Gitea
        "deployment key is read-only",  # Bitbucket Cloud
        "TF401027",  # Azure DevOps
    ),
    "push_refused": (r"\[(remote )?rejected\]",),  # the server was reached, whatever its hooks go on to say
    "key_refused.expired": ("Your SSH key has expired",),  # GitLab
    "key_refused.no_repo": (
        "Repository not found|repository '.*' not found",  # GitHub, and any provider over HTTPS
        "project you were looking for could not be found",  # GitLab
        "Cannot find repository|is not authorized to read",  # Gitea
        "TF401019",  # Azure DevOps
    ),
    "key_refused.token": ("Authentication failed for|could not read (Username|Password)|returned error: 401",),
    "key_refused.forbidden": ("returned error: 403",),
    "key_refused": (
        r"Permission denied \([a-z,-]*publickey",
        "Cannot find key",  # Gitea, over a connection that outlived its key
        "Public key authentication failed",  # Azure DevOps
    ),
    "unreachable.no_branch": ("couldn't find remote ref",),
    "unreachable.redirect": (r"returned error: 30\d",),
    "unreachable.certificate": ("SSL certificate|certificate verif|certificate subject name",),
    "unreachable.no_host": (
        "Could not resolve host|Name or service not known|in name resolution|nodename nor servname",
    ),
    "unreachable.timeout": ("timed out|Timeout, server .* not responding",),
    "unreachable.no_connection": (
        "Connection (refused|reset|closed)|closed by remote host|Broken pipe|No route to host|Network is unreachable",
        r"no SSH server answered|Failed to connect|Couldn't connect|returned error: (429|5\d\d)",
    ),
}
KINDS = {"push_refused.lost_race": LostRace, "push_refused.protected": Protected}

_FINGERPRINT = re.compile(r"SHA256:[A-Za-z0-9+/]{43}|(MD5:)?([0-9a-f]{2}:){15}[0-9a-f]{2}")
_CHATTER = re.compile(
    r"(Enumerating|Counting|Compressing|Writing|Receiving) objects|Resolving deltas|Delta compression|Total \d"
    r"|To \S+$|Done$|hint:|failed to push some refs"
    r"|Could not read from remote|Please make sure you have|and the repository exists"
)
LONGEST_QUOTE = 500


def classify(output: str, secrets: Iterable[str] = (), **params: str) -> GitError:
    key = next((key for key, wordings in REFUSALS.items() if re.search("|".join(wordings), output, re.I | re.M)), None)
    if key in ("host_key_changed", "push_refused.secret"):
        return GitError(key, **params)  # the words hold the offered fingerprint, or may hold the secret
    return KINDS.get(key or "", GitError)(key or "unreachable", words=quote(output, secrets), **params)


def quote(output: str, secrets: Iterable[str] = ()) -> str:
    """Return the relevant lines of git's output as one line, with the secrets taken out."""
    for secret in secrets:
        output = output.replace(secret, "***")
    output = re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", _FINGERPRINT.sub("***", output))
    lines = (re.sub(r"^(\s*(remote:|error:|fatal:|!\t\S+))+", "", line).strip(" \t=") for line in output.splitlines())
    telling = " ".join(dict.fromkeys(line for line in lines if line and not _CHATTER.match(line)))
    return "".join(letter if letter.isprintable() else " " for letter in telling)[:LONGEST_QUOTE]

"""Pull requests at a git provider. `base` says what each provider's module can do."""

from app.adapters.forge.api import ApiAccess, ForgeError
from app.adapters.forge.base import Forge, PullRequest, PullRequestState
from app.adapters.forge.gitea import Gitea
from app.adapters.forge.github import GitHub
from app.adapters.forge.gitlab import GitLab

__all__ = ["ApiAccess", "Forge", "ForgeError", "GitHub", "GitLab", "Gitea", "PullRequest", "PullRequestState"]

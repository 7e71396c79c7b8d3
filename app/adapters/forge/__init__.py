"""Pull requests at a git provider. `base` says what each provider's module can do."""

from app.adapters.forge.api import ApiAccess, ForgeError
from app.adapters.forge.base import Forge, PullRequest, PullRequestState
from app.adapters.forge.gitea import GiteaForge
from app.adapters.forge.github import GitHubForge
from app.adapters.forge.gitlab import GitLabForge

__all__ = [
    "ApiAccess",
    "Forge",
    "ForgeError",
    "GitHubForge",
    "GitLabForge",
    "GiteaForge",
    "PullRequest",
    "PullRequestState",
]

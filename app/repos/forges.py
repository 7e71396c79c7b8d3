"""From a repo's record to its provider's API: which credential serves, and where it may go."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from app.adapters.charts.access import is_unencrypted
from app.adapters.forge import ApiAccess, Forge, ForgeError, GiteaForge, GitHubForge, GitLabForge
from app.adapters.git import GitError
from app.repos import providers
from app.repos.models import Provider, Repo

FORGES: dict[Provider | None, type[GiteaForge | GitHubForge | GitLabForge]] = {
    Provider.GITEA: GiteaForge,
    Provider.GITHUB: GitHubForge,
    Provider.GITLAB: GitLabForge,
}


def forge(repo: Repo) -> Forge | None:
    """Return the provider's API, or None where Yeke can only link to the page that opens a pull request."""
    kind, access = FORGES.get(providers.provider_of(repo)), _access(repo)
    return kind(access) if kind and access else None


def api_site(repo: Repo) -> str:
    return repo.api_url or providers.locate(repo)[0]


def api_server(repo: Repo) -> tuple[str, str]:
    """Return the scheme, and the host with its port, that an API credential is for."""
    return _server(api_site(repo))


@dataclass(frozen=True)
class AppToken:
    """Gives git a GitHub App's current token."""

    access: ApiAccess

    def __call__(self) -> str:
        try:
            return GitHubForge(self.access).token()
        except ForgeError as error:
            if error.is_transient:
                raise GitError("unreachable.timeout", server=urlsplit(self.access.url).netloc) from None
            raise GitError("key_refused.app", words=error.message.params.get("words", error.message.key)) from None


def app_token(repo: Repo) -> AppToken | None:
    """Return where git gets its token, for an HTTPS remote that has a GitHub App."""
    access = _access(repo)
    return AppToken(access) if access and access.app_id and _is_on_the_remotes_server(repo) else None


def _access(repo: Repo) -> ApiAccess | None:
    site, path, ca = api_site(repo), providers.locate(repo)[1], repo.ca_certificate or ""
    if is_unencrypted(site):
        return None
    if repo.github_app_id and repo.github_app_key and providers.provider_of(repo) is Provider.GITHUB:
        return ApiAccess(site, path, app_id=repo.github_app_id, app_key=repo.github_app_key, ca=ca)
    token = repo.api_token or (repo.token if _is_on_the_remotes_server(repo) else None)
    return ApiAccess(site, path, token=token, ca=ca) if token else None


def _is_on_the_remotes_server(repo: Repo) -> bool:
    return not repo.address.is_ssh and api_server(repo) == _server(providers.front_page(repo.address))


def _server(url: str) -> tuple[str, str]:
    parts = urlsplit(providers.site_of_api(url))
    return parts.scheme, parts.netloc.lower().removesuffix(":443")

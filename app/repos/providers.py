"""Where things are on each provider's web site."""

import re
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from app.adapters.git.address import Address
from app.repos.models import Provider, Repo


class Site(NamedTuple):
    """`server` is searched for in the remote's "host:port". The pages lie below the repo's own."""

    label: str
    server: str
    keys: str | None
    pull_request: str
    commit: str = "commit/{sha}"


SITES = {
    Provider.GITHUB: Site("GitHub", "github", "settings/keys", "compare/{base}...{head}?expand=1"),
    Provider.GITLAB: Site(
        "GitLab",
        "gitlab",
        "-/settings/repository#js-deploy-keys-settings",
        "-/merge_requests/new?merge_request%5Bsource_branch%5D={head}&merge_request%5Btarget_branch%5D={base}",
        "-/commit/{sha}",
    ),
    Provider.GITEA: Site("Gitea / Forgejo", "gitea|forgejo|codeberg", "settings/keys", "compare/{base}...{head}"),
    Provider.BITBUCKET_CLOUD: Site(
        "Bitbucket Cloud", r"bitbucket\.org:", None, "pull-requests/new?source={head}&dest={base}&t=1", "commits/{sha}"
    ),
    Provider.BITBUCKET_DATA_CENTER: Site(
        "Bitbucket Data Center",
        "bitbucket|:7999$",
        None,
        "pull-requests?create&targetBranch={base}&sourceBranch={head}",
        "commits/{sha}",
    ),
    Provider.AZURE_DEVOPS: Site(
        "Azure DevOps",
        r"dev\.azure\.com:|\.visualstudio\.com:",
        None,
        "pullrequestcreate?sourceRef={head}&targetRef={base}",
    ),
}
WEB_HOSTS = {  # of hosts that serve only SSH
    "ssh.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "altssh.bitbucket.org": "bitbucket.org",
    "ssh.dev.azure.com": "dev.azure.com",
    "vs-ssh.visualstudio.com": "dev.azure.com",
}
WEB_PATHS = {  # where a repo's page is not at its remote's path
    Provider.BITBUCKET_DATA_CENTER: (r"(?:scm/)?([^/]+)/([^/]+)$", r"projects/\1/repos/\2"),
    Provider.AZURE_DEVOPS: (r"^v3/(.+)/([^/]+)$", r"\1/_git/\2"),
}
API_ROOTS = {"/api/v1": Provider.GITEA, "/api/v3": Provider.GITHUB, "/api/v4": Provider.GITLAB}
HINTS = {  # below the repo's page, in the link to a pull request that a server sends after a push
    Provider.GITEA: "compare/|pulls/",
    Provider.GITHUB: "pull/new/",
    Provider.GITLAB: "-/merge_requests/",
}


def hinted_at(repo: Repo, said: str) -> tuple[Provider, str] | None:
    """The provider and its front page, from what the server said after a push."""
    for provider, page in HINTS.items():
        site = r"https?://[\w.-]+(?::\d+)?(?:/[\w.~%/-]*)?"
        if found := re.search(rf"\s({site})/{re.escape(repo.address.path)}/(?:{page})", said, re.IGNORECASE):
            return provider, found[1]
    return None


def provider_of(repo: Repo) -> Provider | None:
    detected = (provider for provider, site in SITES.items() if re.search(site.server, repo.address.server))
    return repo.provider or next(detected, None) or API_ROOTS.get((repo.api_url or "")[-len("/api/v1") :])


def page_url(repo: Repo, page: str, **values: str) -> str | None:
    """`page` names a field of `Site`. None where the provider is unknown, or has no such page."""
    provider = provider_of(repo)
    if provider is None or (pattern := getattr(SITES[provider], page)) is None:
        return None
    below = pattern.format(**{name: quote(value) for name, value in values.items()})
    return "/".join([*locate(repo), below])


def locate(repo: Repo) -> tuple[str, str]:
    """Return the provider's front page, and the path of the repo's page below it."""
    provider, path = provider_of(repo), repo.address.path
    if provider in WEB_PATHS:
        path = re.sub(*WEB_PATHS[provider], path)
    site = repo.web_url or (site_of_api(repo.api_url) if repo.api_url else front_page(repo.address))
    site = site.removesuffix(f"/{path}")  # the repo's own page will do too
    if not repo.address.is_ssh:  # such a remote already holds the sub-path that the provider is served under
        path = f"/{path}".removeprefix(urlsplit(site).path + "/").lstrip("/")
    return site, path


def site_of_api(url: str) -> str:
    """Return the front page that belongs to an API's root. A front page stays as it is."""
    return re.sub(r"/api/v[134]$|(?<=^https://)api\.(?=(github|[\w-]+\.ghe)\.com$)", "", url)


def front_page(address: Address) -> str:
    port = "" if address.is_ssh or address.port == 443 else f":{address.port}"
    return f"https://{WEB_HOSTS.get(address.host, address.url_host)}{port}"

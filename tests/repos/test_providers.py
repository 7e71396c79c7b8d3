import pytest

from app.demo.network import Client
from app.repos import connection, providers
from app.repos.models import Provider, Repo
from tests.support.demo import eventually

BITBUCKET = "projects/OPS/repos/shop/pull-requests?create&targetBranch=main&sourceBranch=yeke/1"
AZURE = "https://dev.azure.com/org/ops/_git/shop/pullrequestcreate?sourceRef=yeke/1&targetRef=main"


@pytest.mark.parametrize(
    ("remote", "url"),
    [
        ("git@github.com:ops/shop.git", "https://github.com/ops/shop/compare/main...yeke/1?expand=1"),
        ("ssh://git@ssh.github.com:443/ops/shop", "https://github.com/ops/shop/compare/main...yeke/1?expand=1"),
        (
            "https://gitlab.example.com:8443/a/b/shop.git",
            "https://gitlab.example.com:8443/a/b/shop/-/merge_requests/new"
            "?merge_request%5Bsource_branch%5D=yeke/1&merge_request%5Btarget_branch%5D=main",
        ),
        (
            "git@bitbucket.org:ops/shop.git",
            "https://bitbucket.org/ops/shop/pull-requests/new?source=yeke/1&dest=main&t=1",
        ),
        ("ssh://git@git.example.com:7999/OPS/shop.git", f"https://git.example.com/{BITBUCKET}"),
        ("https://bitbucket.example.com/x/scm/OPS/shop.git", f"https://bitbucket.example.com/x/{BITBUCKET}"),
        ("git@ssh.dev.azure.com:v3/org/ops/shop", AZURE),
        ("https://dev.azure.com/org/ops/_git/shop", AZURE),
        ("https://org@dev.azure.com/org/ops/_git/shop", AZURE),
        ("https://org@dev.azure.com/org/ops%20(eu)/_git/shop", AZURE.replace("/ops/", "/ops%20(eu)/")),
        ("git@ssh.dev.azure.com:v3/org/ops%20(eu)/shop", AZURE.replace("/ops/", "/ops%20(eu)/")),
        ("https://me@bitbucket.example.com/scm/OPS/shop.git", f"https://bitbucket.example.com/{BITBUCKET}"),
        ("git@git.example.com:ops/shop.git", None),
    ],
)
def test_the_pull_request_page_follows_from_the_remote(remote, url):
    assert connection.pull_request_url(Repo(remote=remote, branch="main"), "yeke/1") == url


@pytest.mark.parametrize("remote", ["git@ssh.example.com:ops/shop.git", "https://example.com/git/ops/shop.git"])
@pytest.mark.parametrize("web_url", ["https://example.com/git", "https://example.com/git/ops/shop"])
def test_a_stated_provider_may_live_under_a_sub_path(remote, web_url):
    repo = Repo(remote=remote, provider=Provider.GITEA, web_url=web_url)
    assert connection.commit_url(repo, "abc") == "https://example.com/git/ops/shop/commit/abc"


@pytest.mark.parametrize(
    ("link", "hint"),
    [
        ("https://example.com/lab/ops/shop/-/merge_requests/new?a=b", (Provider.GITLAB, "https://example.com/lab")),
        ("https://example.com:8443/ops/shop/pull/new/yeke/1", (Provider.GITHUB, "https://example.com:8443")),
        ("https://example.com/other/repo/compare/main...yeke/1", None),
    ],
)
def test_a_push_reply_tells_the_provider_only_by_a_link_to_this_repo(link, hint):
    assert providers.hinted_at(Repo(remote="git@example.com:ops/shop.git"), f"remote:   {link}\n") == hint


def test_gitea_serves_the_linked_pages(gitea):
    remote = gitea.create_repo({"a": "1"}, branch="env/prod")
    sha = remote.commit({"a": "2"}, "Scale the shop", branch="yeke/1")
    remote.call("PATCH", body={"private": False})
    repo = Repo(remote=remote.remote, branch="env/prod", provider=Provider.GITEA, web_url=gitea.url)
    for url in (connection.pull_request_url(repo, "yeke/1"), connection.commit_url(repo, sha)):
        eventually(lambda url=url: "Scale the shop" in Client("").get(url).text, timeout=20)  # Gitea indexes later

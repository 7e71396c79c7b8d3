import pytest
from joserfc.jwk import RSAKey

from app.adapters.git import GitError
from app.repos import connection, forges
from app.repos.models import Repo
from tests.support.clusters import whole_database
from tests.support.forges import GitHubStandIn
from tests.support.portal import html

KEY = RSAKey.generate_key(2048)
APP = {"github_app_id": "42", "github_app_key": KEY.as_pem(private=True).decode()}


def test_the_connection_test_has_a_row_for_the_api_token(portal, record, remote, gitea):
    assert (record.test()["status"], record["test"]["pull_requests"]) == ("passed", None)
    record.edit(provider="gitea", api_url=gitea.url, api_token=gitea.token)
    assert (record.test()["status"], record["test"]["pull_requests"]) == ("passed", True)
    assert gitea.token not in record.api.get(record.path).text + whole_database()
    assert remote.call("GET", "/pulls?state=all") == []

    request, login = {"name": f"reads-{remote.name}", "scopes": ["read:repository"]}, (gitea.username, gitea.password)
    record.edit(api_token=gitea.api.call("POST", f"/users/{gitea.username}/tokens", request, auth=login)["sha1"])
    assert record.findings() == ("failed", True, True, True, 2)
    row = html(portal.pages("admin").get(record.page)).select_one("#test-pull_requests").text
    assert "cannot open them" in row
    assert "write:repository" in row


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({"remote": "git@github.com:ops/other.git"}, True),
        ({"api_url": "https://api.github.com"}, True),
        ({"api_url": "https://other.invalid"}, False),
        ({"web_url": "https://other.invalid"}, False),
        ({"remote": "git@other.invalid:ops/shop.git"}, False),
        ({"api_token": None}, False),
    ],
)
def test_an_api_token_is_never_carried_to_another_server(register, change, kept):
    record = register("git@github.com:ops/shop.git", api_token="first")
    record.edit(**change)
    assert record["has_api_token"] == kept


@pytest.mark.parametrize(
    ("fields", "pulls"),
    [
        ({}, "https://api.github.com/repos/ops/shop/pulls"),
        ({"api_url": "https://other.invalid"}, None),
        ({"remote": "https://bitbucket.org/ops/shop.git"}, None),
        (
            {"remote": "https://x.invalid/lab/a/b/shop.git", "api_url": "https://x.invalid/lab/api/v4"},
            "https://x.invalid/lab/api/v4/projects/a%2Fb%2Fshop/merge_requests",
        ),
    ],
)
def test_a_remotes_token_serves_only_its_own_servers_api(fields, pulls):
    forge = forges.forge(Repo(**{"remote": "https://github.com/ops/shop.git", "token": "t"} | fields))
    assert (forge and forge.api.root + forge.pulls) == pulls


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"api_token": "t"}, "provider"),
        ({"api_token": "t", "provider": "azure_devops"}, "provider"),
        ({"api_url": "http://git.invalid"}, "api_url"),
        ({"api_token": "t", "provider": "gitea", "web_url": "http://git.invalid"}, "api_url"),
        ({"github_app_id": "42", "provider": "github"}, "github_app_key"),
        (APP | {"github_app_key": "-----BEGIN RSA PRIVATE KEY-----\nAAAA"}, "github_app_key"),
        (APP | {"provider": "gitlab"}, "github_app_id"),
        ({"reviewers": ["a b"]}, "reviewers"),
    ],
)
def test_settings_that_could_not_work_are_refused(register, fields, field):
    record = register()
    assert list(record.api.patch(record.path, json=fields).json["errors"]) == [field]


def test_the_form_keeps_stored_secrets_until_they_are_removed(portal, register):
    record, pages = register("git@github.com:ops/shop.git", api_token="first"), portal.pages("admin")

    def save(**typed):
        reply = pages.post(f"{record.page}/edit", data={"name": "shop", "remote": record["remote"]} | typed)
        assert reply.status_code == 303
        return record.model()

    repo = save(reviewers="@ada, ops/platform", labels="hot fix,")
    assert (repo.api_token, repo.reviewers, repo.labels) == ("first", ["ada", "ops/platform"], ["hot fix"])
    assert html(pages.get(f"{record.page}/edit")).select_one("#reviewers")["value"] == "ada, ops/platform"
    save(forget_api_token="true", github_app_id="42", github_app_key=APP["github_app_key"].replace("\n", ""))
    assert save(github_app_id="42").github_app_key == APP["github_app_key"]
    assert APP["github_app_key"].split()[4] not in pages.get(f"{record.page}/edit").text + whole_database()
    assert not save().has_api_credential


def test_git_gets_an_apps_token_only_for_the_apps_own_server(register):
    record = register("https://github.com/ops/shop.git", **APP)
    assert connection.access(record.model()).renewed_token
    record.edit(api_url="https://api.github.com", provider="github", remote="https://other.invalid/ops/shop.git")
    assert connection.access(record.model()).renewed_token is None


def test_an_app_that_github_refuses_is_named_as_the_cause():
    with GitHubStandIn.serving() as server:
        server.app_key = RSAKey.generate_key(2048)
        token = forges.AppToken(forges.ApiAccess(server.url, "ops/shop", app_id="42", app_key=APP["github_app_key"]))
        with pytest.raises(GitError, match=r"key_refused\.app"):
            token()
        server.app_key = KEY
        assert token() == "ghs_1"

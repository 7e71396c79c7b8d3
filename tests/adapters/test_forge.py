"""GitHub and GitLab against stand-ins, and Gitea for real."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from joserfc.jwk import RSAKey

from app.adapters.forge import ApiAccess, ForgeError, GiteaForge, GitHubForge, GitLabForge, PullRequestState
from app.adapters.forge.github import api_root
from tests.support.demo import eventually
from tests.support.forges import TOKEN, GitHubStandIn, GitLabStandIn

EARLIER = datetime.now(UTC) - timedelta(days=1)


@pytest.fixture
def github():
    with GitHubStandIn.serving() as stand_in:
        yield stand_in, GitHubForge(ApiAccess(stand_in.url, "ops/shop", TOKEN))


@pytest.fixture
def gitlab():
    with GitLabStandIn.serving() as stand_in:
        yield stand_in, GitLabForge(ApiAccess(f"{stand_in.url}/api/v4", "ops/shop", TOKEN))


@pytest.fixture(params=["github", "gitlab"])
def either(request):
    return request.getfixturevalue(request.param)


def opened(forge, branch="yeke/1"):
    return forge.open(branch, "main", "Scale web", "Why", EARLIER)


def failure(action, *arguments):
    with pytest.raises(ForgeError) as raised:
        action(*arguments)
    return raised.value


def test_a_pull_request_goes_through_its_states(either):
    server, forge = either
    forge.check()
    assert server.pulls == []
    number = opened(forge)
    assert (forge.get(number).state, forge.get(number).url.endswith("/1")) == (PullRequestState.OPEN, True)
    forge.describe(number, "Two changes", "Both")
    assert {"Two changes", "Both"} <= set(map(str, server.pulls[0].values()))
    server.fail_checks()
    assert forge.get(number).state is PullRequestState.CHECKS_FAILING
    forge.close(number)
    assert (forge.get(number).state, opened(forge)) == (PullRequestState.CLOSED, number)
    other = opened(forge, "yeke/2")
    server.merge()
    assert forge.get(other).state is PullRequestState.MERGED


def test_neither_a_lost_reply_nor_a_race_opens_two(either):
    server, forge = either
    server.script = [None, "lost"]
    assert failure(opened, forge).is_transient
    assert opened(forge) == 1
    server.script = [(200, [])]  # as if another worker opened it just after the search
    assert (opened(forge), len(server.pulls)) == (1, 1)


@pytest.mark.parametrize(
    ("reply", "key", "passing"),
    [
        ((503, "<html>"), "unreachable", True),
        ((401, {"message": "Bad credentials"}), "token", False),
        ((403, {"error": "insufficient_scope"}), "forbidden", False),
        ((404, {"message": f"{TOKEN} sees nothing"}), "not_found", False),
        ((301, {}, ("Location", "/moved")), "redirect", False),
        ((200, {"a": "login page"}), "not_api", False),
    ],
)
def test_failures_are_sorted_into_retry_and_stop(either, reply, key, passing):
    server, forge = either
    server.script = [reply, reply]
    for error in (failure(opened, forge), failure(forge.check)):
        assert (error.message.key, error.is_transient, TOKEN in str(error.message)) == (f"forge.{key}", passing, False)
    assert len(server.requests) == 2


def test_a_rate_limit_says_how_long_to_wait(either):
    server, forge = either
    reset = ("X-RateLimit-Reset", str(int(datetime.now(UTC).timestamp()) + 1800))
    server.script = [server.RATE_LIMIT, (403, {"message": "API rate limit exceeded"}, reset)]
    errors = failure(opened, forge), failure(opened, forge)
    assert [(error.is_transient, round(error.retry_after / 120)) for error in errors] == [(True, 1), (True, 15)]


def test_a_link_that_is_no_web_address_is_refused(either):
    server, forge = either
    opened(forge)
    server.pulls[0] |= dict.fromkeys(["html_url", "web_url"], "javascript:alert(1)")
    assert failure(forge.get, 1).message.key == "forge.not_api"


def test_github_gets_reviewers_labels_and_a_merge_method_that_the_repo_allows(github):
    server, forge = github
    for reviewer in ("ada", "ops/platform"):
        forge.request_review(opened(forge), reviewer)
    forge.add_labels(1, ["hot fix"])
    server.allows_auto_merge = False
    assert "not allowed" in failure(forge.merge_when_checks_pass, 1).message.params["words"]
    server.allows_auto_merge = True
    forge.merge_when_checks_pass(1)
    assert [server.pulls[0][name] for name in ("requested_reviewers", "requested_teams", "labels", "auto_merge")] == [
        [{"login": "ada"}],
        [{"slug": "platform"}],
        [{"name": "hot fix"}],
        {"merge_method": "rebase"},
    ]


def test_github_statuses_that_the_token_may_not_read_do_not_hide_its_check_runs(github):
    server, forge = github
    opened(forge)
    server.fail_checks()
    server.script = [None, (403, {"message": "Resource not accessible by personal access token"})]
    assert forge.get(1).state is PullRequestState.CHECKS_FAILING


def test_a_github_app_gets_a_token_for_the_one_repo_and_renews_it_in_time(github):
    server, _ = github
    server.app_key, server.token_minutes = RSAKey.generate_key(2048), 5
    access = ApiAccess(server.url, "ops/shop", app_id="42", app_key=server.app_key.as_pem(private=True).decode())
    assert GitHubForge(access).token() == "ghs_1"
    server.token_minutes = 60
    assert (opened(GitHubForge(access)), GitHubForge(access).token()) == (1, "ghs_2")
    other = replace(access, app_key=RSAKey.generate_key(2048).as_pem(private=True).decode())
    assert failure(GitHubForge(other).check).message.key == "forge.token"


@pytest.mark.parametrize(
    ("given", "root"),
    [
        ("https://github.com", "https://api.github.com"),
        ("https://api.github.com", "https://api.github.com"),
        ("https://acme.ghe.com", "https://api.acme.ghe.com"),
        ("https://git.example.com", "https://git.example.com/api/v3"),
        ("https://git.example.com/api/v3", "https://git.example.com/api/v3"),
    ],
)
def test_each_kind_of_github_has_its_api_in_its_own_place(given, root):
    assert api_root(given) == root


def test_gitlab_gets_reviewers_and_labels_and_is_asked_to_merge_only_once_a_pipeline_runs(gitlab):
    server, forge = gitlab
    for reviewer in ("ada", "bo", "ada"):
        forge.request_review(opened(forge), reviewer)
    assert failure(forge.request_review, 1, "nobody").message.key == "forge.unknown_reviewer"
    forge.add_labels(1, ["hot fix", "yeke"])
    assert failure(forge.merge_when_checks_pass, 1).is_transient
    server.pulls[0]["head_pipeline"] = {"status": "running"}
    forge.merge_when_checks_pass(1)
    assert [server.pulls[0][name] for name in ("reviewers", "labels", "merge_when_pipeline_succeeds", "state")] == [
        [{"id": 1}, {"id": 2}],
        ["hot fix", "yeke"],
        True,
        "opened",
    ]


def test_gitlab_forks_with_the_same_branch_are_paged_past(gitlab):
    server, forge = gitlab
    opened(forge)
    for fork in (2, 3, 4):
        server.create("yeke/1", "main", "Theirs", project=fork)
    assert (opened(forge), len(server.pulls)) == (1, 4)


def test_gitea_merges_only_once_the_protection_is_satisfied(gitea):
    repo = gitea.create_repo({"a": "1"})
    sha = repo.commit({"a": "2"}, branch="yeke/1")
    repo.call(
        "POST",
        "/branch_protections",
        {"rule_name": "main", "enable_status_check": True, "status_check_contexts": ["ci"]},
    )
    repo.call("POST", "/labels", {"name": "hot fix", "color": "#ff0000"})
    forge = GiteaForge(ApiAccess(gitea.url, repo.full_name, gitea.token))
    forge.check()
    assert (opened(forge), opened(forge)) == (1, 1)
    assert failure(forge.add_labels, 1, ["hot fix", "other"]).message.params == {"labels": "other"}
    assert failure(forge.request_review, 1, "nobody").message.key == "forge.unknown_reviewer"

    def asked():
        try:
            forge.merge_when_checks_pass(1)
        except ForgeError as error:
            return not error.is_transient and pytest.fail(str(error.message))
        return True

    repo.call("POST", f"/statuses/{sha}", {"context": "ci", "state": "failure"})
    eventually(asked)
    eventually(asked)
    assert (forge.get(1).state, repo.read("a")) == (PullRequestState.CHECKS_FAILING, "1")
    repo.call("POST", f"/statuses/{sha}", {"context": "ci", "state": "success"})
    eventually(lambda: forge.get(1).state is PullRequestState.MERGED, timeout=60)
    repo.call("DELETE", "/branches/yeke/1")
    assert (opened(forge), repo.read("a")) == (1, "2")

"""Against a real Gitea. A provider that fails is a stand-in for GitLab's API, beside Gitea's git."""

from urllib.parse import quote

import pytest
from sqlalchemy import update

from app.operations.commit.commits import without_issue_commands
from app.operations.models import Proposal
from app.operations.proposals.description import inert
from app.platform import db
from tests.support.clusters import created, trail
from tests.support.demo import eventually
from tests.support.endpoint import endpoint
from tests.support.forges import TOKEN, GitLabStandIn
from tests.support.portal import text
from tests.support.shop import WEB, note_codes, state

PROPOSED, CLOSED = ("write_failed", "proposed"), ("write_failed", "proposal_closed")


def scaled(replicas):
    return WEB.replace("replicas: 2", f"replicas: {replicas}")


def edit_repo(shop, **values):
    created(shop.admin.patch(f"/repos/{shop.repo_id}", json=values))


def later(shop):
    """Run the regular look, as if every pause had passed."""
    db.session.execute(update(Proposal).where(Proposal.check_at.is_not(None)).values(check_at=db.now()))
    db.session.commit()
    shop.sweep()


def pull(shop, operation):
    found = shop.get(operation)["reflection"]["pull_request"]
    return found and (found["number"], found["state"])


def card(shop, operation):
    return text(shop.portal.pages("operator").get(f"/operations/{operation['id']}"))


@pytest.fixture
def proposing(bound, gitea):
    edit_repo(bound, provider="gitea", api_url=gitea.url, api_token=gitea.token)
    bound.bind(delivery="proposal")
    return bound


def test_one_pull_request_describes_its_operations_and_its_merged_branch_is_removed(proposing, gitea):
    shop, repo = proposing, proposing.repo
    repo.call("POST", "/labels", {"name": "hot fix", "color": "#ff0000"})
    edit_repo(shop, labels=["hot fix"], reviewers=["nobody"])
    first = shop.run(shop.scale(3))
    assert first["reflection"]["pull_request"] == {"number": 1, "url": f"{repo.web_url}/pulls/1", "state": "open"}
    assert first["reflection"]["proposal_problems"][0].startswith("Yeke could not ask nobody for a review.")

    image = {"spec": {"template": {"spec": {"containers": [{"name": "web", "image": "shop/web:1.5"}]}}}}
    shop.deploy({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "loose"}})
    changes = shop.update(image), shop.update({"stringData": {"password": "hunter2"}}, "Secret", "loose")
    second = shop.run(*changes, reason=f"`` @{gitea.username} closes #7, for the sale")
    (made,) = repo.call("GET", "/pulls?state=all")
    body = made["body"]
    assert [label["name"] for label in made["labels"]] == ["hot fix"]
    assert made["title"] == "Change Deployment web, Secret loose (and 1 more)"
    for said in ("the next reconcile can undo it", "-  replicas: 2\n+  replicas: 3", "`Operator (operator)`"):
        assert said in body
    assert all(f"/operations/{each['id']})" in body for each in (first, second))
    assert f"``` `` @\u200b{gitea.username} closes #\u200b7, for the sale ```" in body
    assert ("hunter2" in body, "aHVudGVyMg" in body, "not part of this pull request" in body) == (False, False, True)

    repo.call("POST", f"/statuses/{made['head']['sha']}", {"context": "ci", "state": "failure"})
    later(shop)
    assert "Pull request #1 Checks failing" in card(shop, first)

    repo.merge_pull_request(1)
    shop.sweep()
    assert (state(shop.get(first)), pull(shop, first)) == (("reflected", "merged"), (1, "merged"))
    assert (repo.branches(), len(trail("repo.branch_removed"))) == (["main"], 1)


@pytest.mark.long
def test_nothing_is_added_to_a_rejected_pull_request_and_one_in_conflict_is_made_afresh(proposing):
    shop, repo = proposing, proposing.repo
    rejected = shop.run(shop.scale(3))
    repo.call("PATCH", "/pulls/1", {"state": "closed"})
    plan = shop.plan(shop.scale(4))  # before any regular look
    assert (state(shop.get(rejected)), pull(shop, rejected)) == (CLOSED, (1, "closed"))
    assert "open_proposal" not in note_codes(plan)
    second = shop.finish(plan)
    assert (pull(shop, second), shop.act(second, "retry").status_code) == ((2, "open"), 409)

    repo.commit({"apps/web.yaml": scaled(9)})
    shop.sweep()
    assert (pull(shop, second), "Propose it again" in card(shop, second)) == ((2, "in_conflict"), True)
    afresh = shop.finish(shop.settled(created(shop.act(second, "retry"))))
    assert (state(shop.get(second)), pull(shop, second), pull(shop, afresh)) == (CLOSED, (2, "closed"), (3, "open"))

    # A reviewer changes the value before merging. Branches that were not merged stay.
    repo.commit({"apps/web.yaml": scaled(5)}, branch=afresh["reflection"]["branch"])
    repo.merge_pull_request(3)
    later(shop)
    assert (state(shop.get(afresh)), pull(shop, afresh), len(repo.branches())) == (CLOSED, (3, "merged"), 4)
    assert "was merged, but main does not have this change" in card(shop, afresh)


@pytest.mark.long
def test_two_pull_requests_that_a_later_commit_joins_each_describe_all_that_they_hold(proposing):
    shop = proposing
    operations = [shop.run(shop.scale(3)), shop.run(shop.colour("red")), shop.run(shop.scale(4), shop.colour("green"))]
    later(shop)
    bodies = [made["body"] for made in shop.repo.call("GET", "/pulls?state=all")]
    assert [[f"/operations/{each['id']})" in body for each in operations] for body in bodies] == [[True] * 3] * 2

    shop.repo.merge_pull_request(1)
    later(shop)
    assert (state(shop.get(operations[-1])), shop.repo.branches()) == (("reflected", "merged"), ["main"])
    assert [pull(shop, each) for each in operations[:2]] == [(1, "merged"), (2, "closed")]


@pytest.mark.long
def test_the_commit_is_safe_while_the_provider_fails_and_no_second_pull_request_is_opened(bound):
    provider, path = GitLabStandIn(), quote(bound.repo.full_name, safe="")

    def respond(request):
        request.path = request.path.replace(path, "ops%2Fshop")
        return provider.respond(request)

    with endpoint(respond) as server:
        provider.url, provider.script = server.url, [provider.RATE_LIMIT]
        edit_repo(bound, provider="gitlab", api_url=server.url, api_token=TOKEN, merge_when_checks_pass=True)
        bound.bind(delivery="proposal")
        done = bound.run(bound.scale(3))
        bound.sweep()
        assert (state(done), pull(bound, done), len(server.requests)) == (PROPOSED, None, 1)
        said = card(bound, done)
        assert f"The commit is safe on {done['reflection']['branch']}. The provider is limiting the rate" in said
        assert "Open a pull request Ask the provider again" in said

        provider.script = [(401, {}), None, "lost"]
        later(bound)
        assert "did not accept the credential" in card(bound, done)
        later(bound)
        assert (pull(bound, done), len(provider.pulls)) == (None, 1)
        assert bound.act(done, "pull-request").status_code == 202
        assert (pull(bound, bound.settled(done)), len(provider.pulls)) == ((1, "open"), 1)

        assert "not set to merge when checks pass" in card(bound, done)
        provider.pulls[0]["head_pipeline"] = {"status": "running"}
        later(bound)
        assert provider.pulls[0]["merge_when_pipeline_succeeds"]
        assert bound.get(done)["reflection"]["proposal_problems"] == []

        # Someone commits the same by hand, after adding something else to the branch.
        bound.repo.commit({"notes.md": "Mine"}, branch=done["reflection"]["branch"])
        bound.repo.commit({"apps/web.yaml": scaled(3)})
        bound.sweep()
        assert (state(bound.get(done))[0], len(bound.repo.branches())) == ("reflected", 2)
        assert provider.pulls[0]["state"] == "opened"


@pytest.mark.parametrize(
    ("typed", "marked"),
    [
        ("@ada, _@bo_ and @ops/all", "@|ada, _@|bo_ and @|ops/all"),
        ("fixes #1, ops/shop#2, !3 and gh-4", "fixes #|1, ops/shop#|2, !|3 and gh-|4"),
        ("Closes https://git.example.com/a/b/-/issues/5", "Closes https://git.example.com/a/b/-/issues/|5"),
        ("Resolves: OPS-12", "Resolves|: OPS-12"),
        ("ada@example.com, web@sha256:ab, OPS-12, # note", "ada@example.com, web@sha256:ab, OPS-12, # note"),
    ],
)
def test_a_users_text_mentions_nobody_and_closes_nothing(typed, marked):
    assert inert(typed).replace("\u200b", "|") == marked


@pytest.mark.parametrize(
    "marked",
    [
        "fixes| #1 and Closed|: ops/shop#2",
        "Resolves| issue OPS-12, reopens| !3, closes| https://git.example.com/a/b/issues/5",
        "Fix the checkout for OPS-12, see #4 and ask @ada",
    ],
)
def test_a_commits_reason_is_changed_only_where_it_would_close_an_issue(marked):
    assert without_issue_commands(marked.replace("|", "")).replace("\u200b", "|") == marked


def test_a_commits_reason_closes_no_issue(bound):
    repo = bound.repo
    for title in ("Named in the reason", "Named in a person's commit"):
        repo.call("POST", "/issues", {"title": title})

    assert state(bound.run(bound.scale(3), reason="fixes #1"))[0] == "reflected"
    repo.commit({"README.md": "The shop\n"}, message="fixes #2")

    eventually(lambda: repo.call("GET", "/issues/2")["state"] == "closed")  # Gitea works through pushes in order
    assert repo.call("GET", "/issues/1")["state"] == "open"

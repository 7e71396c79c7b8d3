"""A cluster that is bound to several repos, and two records of one remote or one cluster."""

from copy import copy
from threading import Event

import pytest

from app.adapters.git import Mirror
from app.bindings.checkouts import Checkouts
from app.operations.commit import reflecting
from tests.support.clusters import add_cluster, add_repo, config_map, created, grant, stored, trail
from tests.support.declarations import application
from tests.support.demo import eventually
from tests.support.drift import Drift, gaps
from tests.support.portal import fields_in, html, text
from tests.support.shop import SETTINGS, WEB, note_codes, state


@pytest.fixture
def two(shop, gitea):
    """The first repo declares the ConfigMap, and the repo `team` the Deployment."""
    shop.repo, shop.team = (gitea.create_repo({"apps/all.yaml": content}) for content in (SETTINGS, WEB))
    shop.repo_id, shop.team_id = add_repo(shop.portal, shop.repo), add_repo(shop.portal, shop.team, name="team")
    shop.bind(other_repos=[{"repo": shop.team_id}])
    return shop


def cut_off(repo):
    repo.remove_deploy_key(repo.call("GET", "/keys")[0]["id"])


def test_a_plan_for_two_repos_is_split_and_each_part_goes_to_its_repo_by_its_delivery(two, portal):
    two.bind(other_repos=[{"repo": two.team_id, "delivery": "proposal"}])
    both = two.plan(two.colour("red"), two.scale(3), reason="Sale")
    assert (state(both), both["reflection"]["repo"]) == (("write_failed", "several_repos"), None)
    assert "Split the plan" in text(portal.pages("operator").get(f"/operations/{both['id']}"))

    own, other = (two.finish(two.settled(each)) for each in created(two.act(both, "split"))["items"])
    assert two.act(both, "split").status_code == 409
    assert (own["id"], state(own), state(other)) == (both["id"], ("reflected", None), ("write_failed", "proposed"))
    assert (other["reflection"]["repo"], other["reflection"]["files"], other["reason"]) == (
        two.team_id,
        ["apps/all.yaml"],
        "Sale",
    )
    assert two.repo.read("apps/all.yaml") == SETTINGS.replace("blue", "red")
    assert "In the repo team" in text(portal.pages("support").get(f"/operations/{other['id']}"))

    two.team.squash(other["reflection"]["branch"])
    two.sweep()
    assert state(two.get(other)) == ("reflected", "merged")
    assert two.team.read("apps/all.yaml") == WEB.replace("replicas: 2", "replicas: 3")
    assert [event.details["repo"] for event in trail("operation.reflection")] == ["shop", "team", "team"]


@pytest.mark.long
def test_a_change_that_a_retry_brought_to_a_further_repo_names_that_repo_and_is_reverted_there(two):
    first = two.run(two.scale(3), reflect=False)
    retry = two.finish(two.settled(created(two.act(first, "retry"))))["reflection"]
    reflection = two.get(first)["reflection"]
    assert (reflection["repo"], reflection["commit"]) == (two.team_id, retry["commit"])

    revert = two.finish(two.settled(created(two.act(first, "revert"))))
    assert (state(revert), two.team.read("apps/all.yaml")) == (("reflected", None), WEB)


@pytest.mark.long
def test_a_change_that_was_added_to_a_revert_is_split_off_to_its_own_repo(two):
    scaled = two.run(two.scale(3))
    revert = two.settled(created(two.act(scaled, "revert")))
    both = two.settled(
        created(two.api.post(f"/operations/{revert['id']}/changes", json={"changes": [two.colour("red")]}))
    )

    parts = [two.settled(each) for each in created(two.act(both, "split"))["items"]]
    assert [(each["origin"], each["reflection"]["repo"], state(each)) for each in parts] == [
        (scaled["id"], two.team_id, ("reflected", None)),
        (None, two.repo_id, ("reflected", None)),
    ]


@pytest.mark.long
def test_a_repo_that_is_down_stops_no_write_to_the_other_and_is_never_taken_for_empty(two):
    drift = Drift(two)
    two.deploy(config_map("loose"))
    two.patch_by_hand({"data": {"colour": "green"}}, "ConfigMap", "settings")
    two.patch_by_hand({"spec": {"minReadySeconds": 5}})
    before = drift.read()["items"]
    assert [(item["name"], item["repo"]) for item in before] == [("settings", "shop"), ("web", "team")]
    cut_off(two.repo)

    deletion = two.run(two.delete("Deployment", "web"))
    assert (state(deletion), two.team.paths()) == (("reflected", None), [])
    assert "old_mirror" in note_codes(two.settled(back := created(two.act(deletion, "revert"))))
    assert (state(two.finish(two.get(back))), two.team.read("apps/all.yaml")) == (("reflected", None), WEB)

    assert state(two.plan(two.colour("red"))) == ("write_failed", "key_refused")
    unknown = two.plan(two.update({"data": {"a": "b"}}, "ConfigMap", "loose"))
    assert state(unknown) == ("write_failed", "key_refused")
    assert "could not look in the repo shop" in unknown["reflection"]["message"]
    report = drift.read()
    assert (report["status"], report["items"][0]) == ("done", before[0])
    assert ["repo shop" in gap for gap in gaps(report)] == [True]


def test_a_remote_that_hangs_is_asked_once_and_its_old_copy_serves(two, monkeypatch):
    binding = stored(two.cluster).binding
    heads, released, asked = Checkouts.of_all(binding).heads, Event(), []
    monkeypatch.setattr(Mirror, "fetch", lambda _self, branch: asked.append(branch) or released.wait())
    try:
        found = [Checkouts.besides(binding, two.repo_id, patience=0) for _ in range(2)]
    finally:
        released.set()
    assert [(each.heads, each.faults["<team>"].code) for each in found] == [
        ({"<team>": heads["<team>"]}, "unreachable")
    ] * 2
    assert eventually(lambda: asked) == ["main"]


def test_every_bound_repo_is_named_and_kept_and_makes_plans_stale(two, portal):
    assert "team · apps · Changes are committed" in text(portal.pages("support").get("/clusters"))
    assert trail("binding.created")[0].details["other_repos"] == [{"repo": "team", "path": None, "delivery": "direct"}]
    refused = two.admin.delete(f"/repos/{two.team_id}")
    assert (refused.status_code, "production" in refused.json["detail"]) == (409, True)

    plan = two.plan(two.colour("red"))
    created(two.admin.patch(f"/repos/{two.team_id}", json={"scope": "."}))
    assert two.get(plan)["status"] == "stale"

    staging = add_cluster(portal, two.kube.kubeconfig, "staging")
    created(two.admin.put(f"/clusters/{staging}/binding", json={"repo": two.team_id}))
    assert two.api.get(f"/clusters/{two.cluster}/sources").status_code == 403  # `team` holds staging's values too

    two.bind()
    two.admin.delete(f"/clusters/{staging}/binding")
    assert two.admin.delete(f"/repos/{two.team_id}").status_code == 204


@pytest.mark.parametrize(
    ("wrong", "field"),
    [
        ({"other_repos": [{"repo": 99}]}, "other_repos.0.repo"),
        ({"other_repos": [{"repo": 1}]}, "other_repos.0.repo"),
        ({"other_repos": [{"repo": 2, "path": "elsewhere"}]}, "other_repos.0.path"),
        ({"entries": [{"path": "apps", "repo": 2}]}, "entries.0.repo"),
    ],
)
def test_a_further_repo_is_checked_like_the_first(bound_to_nowhere, wrong, field):
    shop = bound_to_nowhere
    record = {"name": "team", "remote": "ssh://git@127.0.0.1:1/team/apps.git", "branch": "main", "scope": "apps"}
    created(shop.admin.post("/repos", json=record))
    refused = shop.admin.put(f"/clusters/{shop.cluster}/binding", json={"repo": shop.repo_id, **wrong})
    assert (refused.status_code, field in refused.text) == (422, True)


@pytest.mark.long
def test_the_dialog_offers_the_repos_that_declarations_name_and_follows_them_once_added(two, portal):
    elsewhere = "https://git.example.com/acme/billing.git"
    declarations = application("apps", "web", namespace=two.namespace, repoURL=two.team.remote)
    two.repo.commit({"root/apps.yaml": declarations + application("apps", "billing", repoURL=elsewhere)})
    pages, dialog = portal.pages("admin"), f"/clusters/{two.cluster}/binding"

    def preview(typed):
        poll = html(pages.post(f"{dialog}/previews", data=typed)).select_one("[hx-get]")["hx-get"]
        portal.work()
        return html(pages.get(poll))

    typed = {"repo": two.repo_id, "entries.0.path": "root", "namespaces_mode": "only", "namespaces": two.namespace}
    offer = preview(typed)
    assert html(pages.get(offer.select_one("a[target]")["href"])).select_one("#remote")["value"] == elsewhere
    typed = fields_in(pages.post(dialog, data={**typed, "add_repo": offer.select_one("[name=add_repo]")["value"]}))
    followed = preview(typed)
    assert ("<team>/apps" in followed.text, followed.select("[name=add_repo]")) == (True, [])

    settings = followed.select("[name=add_source]")[-1]["value"]
    typed = fields_in(pages.post(dialog, data={**typed, "add_source": settings}))
    assert pages.post(dialog, data=typed).status_code == 303
    (source,) = stored(two.cluster).binding.sources
    assert (source["repo"], source["path"]) == (two.team_id, "apps")
    done = two.run(two.scale(3))["reflection"]
    assert (done["state"], done["objects"][0]["chain"]) == ("reflected", ["root", "Application web", "all.yaml"])
    assert two.team.read("apps/all.yaml") == WEB.replace("replicas: 2", "replicas: 3")


def test_a_binding_is_copied_with_all_but_its_entries(bound_to_nowhere, portal):
    shop = bound_to_nowhere
    record = {"name": "team", "remote": "ssh://git@127.0.0.1:1/team/apps.git", "branch": "main"}
    team = created(shop.admin.post("/repos", json=record))["id"]
    sources = [{"path": "chart", "repo": team, "values": ["a.yaml#spec.values"], "extra_values": {"key": "value"}}]
    shop.bind(entries=[{"path": "clusters/prod"}], other_repos=[{"repo": team}], sources=sources, helm=4)
    by_api, by_page = (add_cluster(portal, shop.kube.kubeconfig, name) for name in ("staging", "test"))

    body = {"cluster": shop.cluster, "entries": [{"path": "clusters/other"}]}
    created(shop.admin.post(f"/clusters/{by_api}/binding/copy", json=body))
    pages, dialog = portal.pages("admin"), f"/clusters/{by_page}/binding"
    copied = fields_in(pages.post(dialog, data={"copy": "", "copy_from": shop.cluster}))
    assert pages.post(dialog, data={**copied, "entries.0.path": "clusters/other"}).status_code == 303

    wanted = stored(shop.cluster).binding.stated
    wanted["entries"] = [wanted["entries"][0] | {"path": "clusters/other"}]
    assert [stored(each).binding.stated for each in (by_api, by_page)] == [wanted, wanted]


@pytest.fixture
def twin(bound, portal):
    """The same cluster and remote as `bound`, each under a second record."""
    other = copy(bound)
    other.cluster = add_cluster(portal, bound.kube.kubeconfig, "again")
    other.repo_id = add_repo(portal, bound.repo, name="again")
    grant(portal, other.cluster)
    other.bind()
    return other


@pytest.mark.long
def test_a_plan_builds_on_an_open_proposal_of_another_record(bound, twin):
    bound.bind(delivery="proposal")
    first, second = bound.run(bound.scale(3)), twin.run(twin.scale(4))
    assert (state(second), second["reflection"]["branch"]) == (
        ("write_failed", "proposed"),
        first["reflection"]["branch"],
    )
    bound.repo.squash(first["reflection"]["branch"])
    bound.sweep()
    assert [state(bound.get(each)) for each in (first, second)] == [
        ("write_failed", "superseded"),
        ("reflected", "merged"),
    ]


@pytest.mark.long
def test_changes_under_two_records_reach_the_repo_in_the_order_applied(bound, twin):
    unreflected = bound.run(bound.scale(3), reflect=False)
    plans = [
        shop.plan(shop.update({"spec": {field: 5}})) for shop, field in ((twin, "replicas"), (bound, "minReadySeconds"))
    ]
    for plan in plans:
        created(bound.approve(plan))
    reflecting.reflect_waiting(bound.repo_id)  # the later one's job comes first
    assert [state(bound.settled(plan)) for plan in plans] == [("reflected", None)] * 2
    assert [
        f"Yeke-Operation: {plan['id']}" in commit.message
        for plan, commit in zip(plans[::-1], bound.repo.commits(), strict=False)
    ] == [True, True]
    assert bound.act(unreflected, "retry").status_code == 409

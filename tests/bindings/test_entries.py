"""A binding's entries, and the repo's addresses and default branch, as plans and drift meet them."""

import pytest

from app.platform.db import session
from app.repos.models import Repo
from tests.support.clusters import add_repo, created, stored, trail
from tests.support.declarations import REMOTE, application
from tests.support.drift import Drift, listed
from tests.support.portal import fields_in
from tests.support.shop import SETTINGS, WEB, state


@pytest.fixture
def entered(shop, gitea):
    """Two clusters' Applications deploy namesakes, and name the repo by a mirror's address and the revision HEAD."""
    files = {}
    for name in ("prod", "staging"):
        files[f"clusters/{name}/shop.yaml"] = application(f"apps/{name}", namespace=shop.namespace)
        files |= {f"apps/{name}/web.yaml": WEB, f"apps/{name}/settings.yaml": SETTINGS}
    shop.repo = gitea.create_repo(files)
    shop.repo_id = add_repo(shop.portal, shop.repo)
    created(shop.admin.patch(f"/repos/{shop.repo_id}", json={"other_addresses": [REMOTE]}))
    shop.bind(entries=[{"path": "clusters/prod"}])
    return shop


def test_the_entry_decides_the_file_and_another_entry_makes_the_plan_stale(entered):
    plan = entered.plan(entered.scale(3))
    assert (state(plan), plan["reflection"]["files"]) == (("reflected", None), ["apps/prod/web.yaml"])
    assert listed(Drift(entered).read()) == {}

    entered.bind(entries=[{"path": "clusters/staging"}])

    assert entered.approve(plan).status_code == 409
    assert trail("binding.changed")[0].details["changed"] == ["entries"]
    assert trail("binding.changed")[0].details["before"]["entries"][0]["path"] == "clusters/prod"


def test_head_means_the_remotes_default_branch_and_a_new_default_makes_plans_stale(entered, gitea):
    gitea.api.call("POST", f"/repos/{entered.repo.full_name}/branches", {"new_branch_name": "next"})
    created(entered.admin.patch(f"/repos/{entered.repo_id}", json={"branch": "next"}))
    plan = entered.plan(entered.scale(3))
    assert state(plan) == ("write_failed", "not_tracked")

    gitea.api.call("PATCH", f"/repos/{entered.repo.full_name}", {"default_branch": "next"})
    Drift(entered).read()

    assert entered.approve(plan).status_code == 409
    assert state(entered.plan(entered.scale(3))) == ("reflected", None)


def test_entries_and_the_helm_version_reach_the_engine_as_sent(admin, cluster, repo):
    entry = {"path": "root", "values": ["root/eu.yaml"], "release": "apps", "destination": "eu"}
    entry |= {"server": "https://eu.example", "labels": {"env": "prod"}}
    reply = created(admin.put(f"/clusters/{cluster}/binding", json={"repo": repo, "entries": [entry], "helm": 3}))
    assert (reply["entries"], reply["helm"]) == ([entry], 3)
    scope = stored(cluster).binding.scope()
    assert (vars(scope.entries[0]), scope.helm) == ({**entry, "values": ("root/eu.yaml",)}, 3)


def test_other_addresses_are_checked_and_survive_the_form(portal, admin, repo):
    path = f"/repos/{repo}"
    for wrong in ("https://user:secret@git.example/a.git", "mirror"):
        assert admin.patch(path, json={"other_addresses": [wrong]}).status_code == 422
    addresses = ["http://gitea.git.svc:3000/a/b.git", "git@mirror:a/b"]
    assert admin.patch(path, json={"other_addresses": addresses}).json["other_addresses"] == addresses
    pages = portal.pages("admin")
    assert pages.post(f"/admin{path}/edit", data=fields_in(pages.get(f"/admin{path}/edit"))).status_code == 303
    assert (session.get_one(Repo, repo).other_addresses, session.get_one(Repo, repo).version) == (addresses, 2)

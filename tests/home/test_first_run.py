from tests.support.clusters import add_cluster, add_repo, created
from tests.support.portal import html, text
from tests.support.shop import FILES


def steps(portal):
    """The steps that remain, and where the button of the next one leads."""
    page = html(portal.pages("admin").get("/"))
    button = page.select_one("#first-run [aria-current] .primary")
    remaining = [step["data-step"] for step in page.select("#first-run li:not(:has(.state.good))")]
    return remaining, button and (button.get("href") or button["hx-get"])


def test_an_empty_portal_leads_an_admin_to_a_binding(portal, gitea, kube_server):
    admin, remote = portal.api("admin"), gitea.create_repo(FILES)
    assert steps(portal) == (["repo", "key", "test", "cluster", "binding"], "/admin/repos/new")

    repo = created(admin.post("/repos", json={"name": "shop", "remote": remote.remote, "branch": "main"}))
    assert steps(portal) == (["key", "test", "cluster", "binding"], "/admin/repos/1")
    assert "See the steps that remain" in text(portal.pages("admin").get("/admin/repos/1"))

    remote.add_deploy_key(repo["public_key"])
    admin.post("/repos/1/test")
    portal.work()
    assert steps(portal) == (["cluster", "binding"], "/clusters/new")

    add_cluster(portal, kube_server.kubeconfig)
    assert steps(portal) == (["binding"], "/clusters/1/binding")

    created(admin.put("/clusters/1/binding", json={"repo": 1}))
    assert steps(portal) == ([], None)
    assert "steps that remain" not in text(portal.pages("admin").get("/admin/repos/1"))


def test_a_binding_does_not_hide_that_its_repo_was_never_tested(portal, kube_server):
    cluster = add_cluster(portal, kube_server.kubeconfig)
    created(portal.api("admin").put(f"/clusters/{cluster}/binding", json={"repo": add_repo(portal)}))
    assert steps(portal)[0] == ["key", "test"]


def test_without_the_licence_only_a_cluster_is_asked_for(portal):
    portal.configure(gitops_licensed=False)
    assert steps(portal) == (["cluster"], "/clusters/new")


def test_other_roles_are_sent_to_an_admin(portal):
    page = text(portal.pages("operator").get("/"))
    assert ("Set up Yeke" in page, "Ask an admin" in page) == (False, True)

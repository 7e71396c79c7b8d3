"""Drift in the running product."""

from playwright.sync_api import expect

from tests.support.shop import FILES, WEB


def test_an_unticked_change_shows_with_its_card_is_adopted_and_goes(demo, page, namespace):
    repo = demo.gitea.create_repo(FILES)
    demo.cluster.apply("---\n".join(FILES.values()), namespace)
    cluster = demo.register_cluster(namespace, repo=demo.register_repo(repo, "apps"), namespaces=[namespace])
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "namespace": namespace, "name": "web"}
    change = {"verb": "update", **target, "patch": {"spec": {"replicas": 3}}}
    operation = demo.api("operator").call("POST", "/operations", {"cluster": cluster, "changes": [change]})["id"]
    demo.log_in(page, "operator").goto(f"{demo.url}/operations/{operation}")
    expect(page.locator("#card")).to_have_attribute("data-status", "planned")
    page.get_by_label("Reflect to the repo").click()
    page.get_by_role("button", name="Approve and apply").click()
    expect(page.locator("#card")).to_have_attribute("data-status", "done")

    page.get_by_role("link", name="Clusters").first.click()
    row = page.locator(f"#cluster-{cluster}")
    expect(row).to_contain_text("1 object differs")
    row.get_by_role("link", name="Show the drift").click()
    page.get_by_role("button", name="Read now").click()
    expect(page.locator("#drift-status")).to_contain_text("2 objects were compared")
    expect(page.get_by_text("From the operation's record")).to_be_hidden()
    expect(page.get_by_role("link", name=f"Operation {operation}")).to_have_attribute(
        "href", f"/operations/{operation}"
    )
    page.get_by_label("spec.replicas").check()
    page.get_by_role("button", name="Adopt the ticked").click()
    page.get_by_role("button", name="Approve and commit").click()
    expect(page.locator("#card")).to_have_attribute("data-status", "done")

    assert repo.read("apps/web.yaml") == WEB.replace("replicas: 2", "replicas: 3")
    page.goto(f"{demo.url}/clusters/{cluster}/drift")
    expect(page.get_by_text("The cluster matches its repo")).to_be_visible()

"""Drift in the running product."""

import pytest
import yaml
from playwright.sync_api import expect

from tests.support.clusters import config_map
from tests.support.shop import FILES, WEB

FOCUS_IS_IN_VIEW = """() => {
  const box = document.activeElement.getClientRects()[0];
  return document.activeElement.contains(document.elementFromPoint(box.left + 4, box.top + 6));
}"""


@pytest.mark.long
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
    page.get_by_role("button", name="Adopt selected").dblclick()
    page.get_by_role("button", name="Approve and commit").click()
    expect(page.locator("#card")).to_have_attribute("data-status", "done")

    assert len(demo.api("admin").call("GET", f"/operations?cluster={cluster}")["items"]) == 2
    assert repo.read("apps/web.yaml") == WEB.replace("replicas: 2", "replicas: 3")
    page.goto(f"{demo.url}/clusters/{cluster}/drift")
    expect(page.get_by_text("The cluster matches its repo")).to_be_visible()


def test_the_panel_hides_no_focused_control_and_enter_sends_the_form(demo, page, namespace):
    maps = [config_map(f"{'long-' * 45}{number}") for number in range(12)]
    repo = demo.gitea.create_repo({"apps/maps.yaml": yaml.safe_dump_all(each | {"data": {"a": "b"}} for each in maps)})
    demo.cluster.apply([each | {"data": {"a": "c" * 300}} for each in maps], namespace)
    cluster = demo.register_cluster(namespace, repo=demo.register_repo(repo, "apps"), namespaces=[namespace])
    demo.log_in(page, "operator").goto(f"{demo.url}/clusters/{cluster}/drift")
    page.get_by_role("button", name="Read now").click()
    boxes = page.get_by_label("data.a")
    expect(boxes).to_have_count(12)
    for size in ({"width": 390, "height": 660}, {"width": 1000, "height": 660}):
        page.set_viewport_size(size)
        boxes.first.check()
        boxes.first.focus()
        for _ in range(20):
            page.keyboard.press("Tab")
            assert page.evaluate(FOCUS_IS_IN_VIEW)
        assert page.evaluate(
            "[...document.querySelectorAll('html, .scrolls')].every((e) => e.scrollWidth <= e.clientWidth)"
        )

    page.get_by_role("button", name="Acknowledge selected").click()
    expect(page.get_by_label("Reason or ticket")).to_be_focused()
    page.keyboard.type("Known\n")
    page.get_by_text("Acknowledged (1)").click()
    page.get_by_role("button", name="Withdraw").click()
    expect(boxes).to_have_count(12)
    boxes.first.check()
    page.get_by_label("Reason or ticket").press("Enter")
    expect(page.locator("#card")).to_be_visible()

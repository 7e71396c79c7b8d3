import pytest
from playwright.sync_api import expect

from tests.support.cards import open_object
from tests.support.shop import WEB


def test_a_double_click_and_a_reload_make_one_token_and_show_it(demo, page):
    demo.log_in(page, "support").goto(f"{demo.url}/account")
    page.get_by_label("What it is for").fill("clicked twice")

    page.get_by_role("button", name="Create token").dblclick()
    expect(page.get_by_label("New token")).to_be_visible()
    page.reload()

    expect(page.get_by_text("done only once")).to_be_visible()
    expect(page.get_by_role("cell", name="clicked twice")).to_have_count(1)


@pytest.mark.long
def test_a_second_change_joins_the_plan_and_cancel_ends_the_adding(demo, page, namespace):
    demo.cluster.apply(WEB, namespace)
    demo.cluster.apply(WEB.replace("name: web\nspec", f"name: {'long' * 50}\nspec"), namespace)
    cluster = demo.register_cluster(namespace)
    open_object(demo, demo.log_in(page, "operator"), cluster, namespace, "web", "Deployment.apps")
    page.get_by_role("link", name="Scale").click()
    page.get_by_label("Replicas").fill("5")
    page.get_by_role("button", name="Plan").dblclick()

    page.get_by_role("link", name="Add another change").click()
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_role("columnheader", name="Ready")).to_be_in_viewport()
    page.get_by_role("link", name="web", exact=True).click()
    page.get_by_role("link", name="Scale").click()
    expect(page.get_by_label("Replicas")).to_have_value("5")
    page.get_by_role("link", name="Cancel").click()
    page.locator("#cluster-half").get_by_role("link").click()

    expect(page.get_by_role("heading", name="Live object")).to_be_visible()
    expect(page.get_by_text("Your next change joins")).to_have_count(0)
    assert len(demo.api("admin").call("GET", f"/operations?cluster={cluster}")["items"]) == 1

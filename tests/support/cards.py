"""Steps that browser tests of the card share."""

from playwright.sync_api import expect


def open_object(demo, page, cluster, namespace, name, kind="Deployment.apps"):
    page.goto(f"{demo.url}/clusters/{cluster}/objects?namespace={namespace}&kind={kind}")
    page.get_by_role("link", name=name, exact=True).first.click()


def plan(page, action, **fields):
    """From an object's page to its card, once that can be approved."""
    page.get_by_role("link", name=action, exact=True).click()
    for name, value in fields.items():
        page.locator(f"#{name}").fill(str(value))
    page.get_by_role("button", name="Plan", exact=True).click()
    expect_status(page, "planned")


def expect_status(page, status):
    expect(page.locator("#card")).to_have_attribute("data-status", status)


def expect_repo_state(page, word):
    expect(page.locator("#repo-half > header .state")).to_have_text(word)


def approve(page, repo_state):
    page.locator("#approve").click()
    expect_status(page, "done")
    expect_repo_state(page, repo_state)

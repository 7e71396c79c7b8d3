import re
import secrets

import pytest
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def remote(gitea):
    return gitea.create_repo({"apps/web.yaml": "a: 1\n", "README.md": ""})


@pytest.fixture
def public_key(demo, page, remote):
    """Of a repo that the admin has just added. The page shows it."""
    demo.log_in(page, "admin")
    page.goto(f"{demo.url}/admin/repos/new")
    page.get_by_label("Name", exact=True).fill(f"repo-{secrets.token_hex(4)}")
    page.get_by_label("Remote", exact=True).fill(remote.remote)
    page.get_by_label("Scope").fill("apps/")
    page.get_by_role("button", name="Add repo").click()
    return page.get_by_label("Public key").input_value()


def expect_findings(page, host, key, files):
    page.get_by_role("button", name="Test the connection").click()
    expect(page.locator("#test .state")).to_have_text([host, key, files, "By link"])
    expect(page.locator("#test")).not_to_have_attribute("hx-trigger", re.compile("every"))


def test_a_read_only_key_is_told_from_a_pinned_host(page, public_key, remote, gitea):
    expect(page.locator("#test .state")).to_have_text(["Not tested"] * 3 + ["By link"])
    key_id = remote.add_deploy_key(public_key, read_only=True)
    expect_findings(page, "Reached, pinned", "Read-only", "1 file")
    expect(page.locator("#test-key")).to_contain_text("give it write access")
    expect(page.locator("#host")).to_contain_text(gitea.host_fingerprint)
    expect(page.get_by_text("Yeke has not verified this host key")).to_be_visible()

    remote.remove_deploy_key(key_id)
    remote.add_deploy_key(public_key)
    expect_findings(page, "Reached, pinned", "Accepted, can write", "1 file")


@pytest.mark.long
def test_a_changed_host_key_is_mended_only_by_typing_its_fingerprint(page, public_key, remote, gitea):
    remote.add_deploy_key(public_key)
    expect_findings(page, "Reached, pinned", "Accepted, can write", "1 file")
    gitea.replace_host_key()
    offered = gitea.host_fingerprint.removeprefix("SHA256:")
    expect_findings(page, "Host key changed", "Could not check", "Could not check")
    expect(page.locator("#host")).to_contain_text("all traffic to this repo is stopped")

    typed = page.get_by_label("Fingerprint from the provider")
    typed.fill("A" * 43)
    typed.press("Enter")
    expect(page.locator("#fingerprint-help")).to_contain_text("nothing was stored")
    expect(typed).to_have_value("A" * 43)
    assert offered not in page.content()

    typed.fill(f" {offered} ")
    typed.press("Enter")
    expect(page.locator("#host")).to_contain_text(offered)
    expect_findings(page, "Reached, pinned", "Accepted, can write", "1 file")


def test_the_key_is_copied_without_the_clipboard_api(page, public_key):
    page.evaluate("delete Navigator.prototype.clipboard")
    assert page.evaluate("navigator.clipboard") is None
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()

    page.get_by_text("Pin by typing a fingerprint").click()
    page.get_by_label("Fingerprint from the provider").press("ControlOrMeta+V")
    expect(page.get_by_label("Fingerprint from the provider")).to_have_value(public_key)
    assert public_key.endswith(" yeke-gitops")

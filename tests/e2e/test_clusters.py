import pytest
import yaml
from playwright.sync_api import expect

from tests.support.clusters import config_map
from tests.support.declarations import REMOTE, application
from tests.support.demo import eventually

EMPTY_LIST = "An empty list means that nothing is in scope"
ENTER_THE_VERSION_FIELD_AT_ONCE = """() => new MutationObserver((_, observer) => {
  const field = document.querySelector("[name$='chart.version']");
  if (field) { observer.disconnect(); field.focus(); }
}).observe(document.body, { childList: true, subtree: true })"""


@pytest.fixture
def cluster(demo, namespace):
    """The demo's cluster, registered again under the name of the test's namespace."""
    cluster = demo.register_cluster(namespace)
    yield cluster
    demo.api("admin").delete(f"/clusters/{cluster}")


def open_dialog(demo, page, name):
    demo.log_in(page, "admin").goto(f"{demo.url}/clusters")
    row = page.get_by_role("region", name=name)
    row.get_by_text("Actions").click()
    row.get_by_role("button", name="Bind to a repo").click()
    return row, page.get_by_role("dialog")


def test_an_empty_list_is_warned_of_before_it_is_saved(demo, page, cluster, namespace):
    row, dialog = open_dialog(demo, page, namespace)
    dialog.get_by_label("Repo", exact=True).select_option(str(demo.repo_id))
    warning = dialog.get_by_role("group", name="Namespaces").get_by_text(EMPTY_LIST)
    expect(warning).to_be_hidden()
    dialog.get_by_label("Only these namespaces").check()
    expect(warning).to_be_visible()
    dialog.get_by_label("Namespaces, separated by commas").fill("shop")
    expect(warning).to_be_hidden()
    dialog.get_by_label("Namespaces, separated by commas").fill("")

    dialog.get_by_role("button", name="Save binding").click()
    expect(dialog.get_by_text("Not saved yet.")).to_be_visible()
    assert demo.api("admin").call("GET", f"/clusters/{cluster}")["binding"] is None
    dialog.get_by_role("button", name="Save with nothing in scope").click()
    expect(row.get_by_text("Empty list", exact=True)).to_be_visible()
    binding = demo.api("admin").call("GET", f"/clusters/{cluster}")["binding"]
    assert (binding["namespaces"], binding["kinds"]) == ([], None)


@pytest.mark.long
def test_the_preview_shows_a_missing_namespace_and_a_setting_mends_it(demo, page, cluster, namespace):
    repo = demo.register_repo(demo.gitea.create_repo({"apps/web.yaml": yaml.safe_dump(config_map("web"))}), "apps")
    demo.cluster.apply([config_map("web")], namespace)
    row, dialog = open_dialog(demo, page, namespace)
    dialog.get_by_label("Repo", exact=True).select_option(str(repo))
    dialog.get_by_label("Only these namespaces").check()
    dialog.get_by_label("Namespaces, separated by commas").fill(f"{namespace.upper()} other")
    dialog.get_by_role("button", name="Refresh").click()
    expect(dialog.get_by_text("counterpart in the repo: 0 of 1.")).to_be_visible()
    expect(dialog.get_by_text(f"Objects with the same names run in {namespace}.")).to_be_visible()

    dialog.get_by_role("button", name="Settings", exact=True).click()
    dialog.get_by_label("Default namespace").fill(namespace)
    page.keyboard.press("Tab")
    expect(dialog.get_by_text("counterpart in the repo: 1 of 1.")).to_be_visible()
    dialog.get_by_role("button", name="Save binding").click()
    expect(row.get_by_text("Sources with settings")).to_be_visible()


def test_the_focus_stays_in_a_field_that_was_entered_as_soon_as_it_appeared(demo, page, cluster, namespace):
    _, dialog = open_dialog(demo, page, namespace)
    expect(dialog).to_be_visible()
    page.evaluate(ENTER_THE_VERSION_FIELD_AT_ONCE)
    dialog.get_by_role("button", name="Add values whose chart lives elsewhere").click()
    expect(dialog.get_by_label("Chart version")).to_be_visible()
    expect(dialog.locator("#preview")).not_to_be_empty()  # which is asked for once the swap has settled
    page.keyboard.type("1.2.3")
    expect(dialog.get_by_label("Chart version")).to_have_value("1.2.3")


def test_what_is_typed_while_a_reply_is_on_its_way_is_kept(demo, page, cluster, namespace):
    _, dialog = open_dialog(demo, page, namespace)
    held = []
    expect(dialog).to_be_visible()
    page.route("**/binding", lambda route: held.append(route))
    dialog.get_by_role("button", name="Add values whose chart lives elsewhere").click()
    dialog.get_by_label("By proposal branch").check()
    dialog.get_by_label("Path", exact=True).fill("apps/")
    eventually(lambda: page.evaluate("true") and held)[0].continue_()
    expect(dialog.get_by_label("Chart version")).to_be_visible()
    page.keyboard.type("shop")
    expect(dialog.get_by_label("Path", exact=True)).to_have_value("apps/shop")
    expect(dialog.get_by_label("By proposal branch")).to_be_checked()


def test_a_new_password_survives_a_refused_save_of_its_user(demo, page, namespace):
    details = {"username": namespace, "name": "On call", "email": "on-call@example.com", "role": "support"}
    made = demo.api("admin").call("POST", "/users", details | {"password": "the first password"})
    demo.log_in(page, "admin").goto(f"{demo.url}/admin/users/{made['id']}")
    page.get_by_label("New password").fill("the second password")
    page.get_by_label("Email").fill("nowhere")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Enter an address such as")).to_be_visible()
    page.get_by_label("Email").fill("pager@example.com")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text(f"{namespace} is saved.")).to_be_visible()
    assert demo.api("admin").call("GET", f"/audit?action=user.password_changed&text={namespace}")["items"]


def test_support_sees_the_binding_row_and_can_change_nothing(demo, page):
    demo.log_in(page, "support").goto(f"{demo.url}/clusters")
    row = page.get_by_role("region", name="production", exact=True)
    expect(row.get_by_text("Changes are committed directly to the branch main.")).to_be_visible()
    expect(row.get_by_text("Reachable")).to_be_visible()
    expect(page.locator("main").locator("button, form, summary")).to_have_count(0)
    expect(page.get_by_text("Administration")).to_have_count(0)
    for path in ("new", f"{demo.cluster_id}/edit", f"{demo.cluster_id}/binding"):
        assert page.goto(f"{demo.url}/clusters/{path}").status == 403
    assert demo.api("support").delete(f"/clusters/{demo.cluster_id}/binding").status_code == 403


def test_a_cluster_is_bound_by_choosing_its_entry_and_support_reads_the_tree(demo, page, new_page, cluster, namespace):
    apps = [application("apps/web", f"web-{n}", namespace=namespace if n == 6 else f"other-{n}") for n in range(7)]
    files = {"clusters/prod/apps.yaml": "".join(apps), "clusters/test/apps.yaml": application("apps/web")}
    repo = demo.register_repo(demo.gitea.create_repo(files | {"apps/web/a.yaml": yaml.safe_dump(config_map("a"))}), ".")
    demo.api("admin").call("PATCH", f"/repos/{repo}", {"other_addresses": [REMOTE]})
    demo.cluster.apply([config_map("a")], namespace)
    row, dialog = open_dialog(demo, page, namespace)
    dialog.get_by_label("Repo", exact=True).select_option(str(repo))
    dialog.get_by_role("row", name="clusters/prod Best match").get_by_role("button").click()
    expect(dialog.locator("summary", has_text="clusters/prod")).to_be_visible()  # the earlier preview has a tree too

    dialog.get_by_label("Search the sources").fill("web-6")
    page.keyboard.press("Enter")  # which must not save the form
    expect(dialog.locator(".source-tree tbody tr")).to_have_count(1)
    expect(dialog.locator(".source-tree")).to_contain_text("1 of 1")
    dialog.get_by_label("Path", exact=True).fill("../up")
    dialog.get_by_role("button", name="Save binding").click()
    expect(dialog.get_by_label("Path", exact=True)).to_be_focused()
    dialog.get_by_label("Path", exact=True).fill("")
    dialog.get_by_role("button", name="Save binding").click()
    expect(row.get_by_text("clusters/prod")).to_be_visible()

    page.goto(f"{demo.url}/clusters/{cluster}/object?api_version=v1&kind=ConfigMap&namespace={namespace}&name=a")
    expect(page.get_by_text("clusters/prod → Application web-6")).to_be_visible()
    support = demo.log_in(new_page(), "support")
    support.goto(f"{demo.url}/clusters")
    support.get_by_role("region", name=namespace).get_by_role("link", name="Show the sources").click()
    expect(support.locator(".source-tree tbody tr")).to_have_count(8)

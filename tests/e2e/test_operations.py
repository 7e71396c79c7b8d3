"""An operator's whole path, in a browser, against the served product."""

import pytest
from playwright.sync_api import expect

from tests.support.cards import approve, expect_repo_state, expect_status, open_object, plan
from tests.support.shop import FILES, WEB


class Own:
    """A repo, namespace and cluster record that no other test shares."""

    def __init__(self, demo, namespace):
        self.demo, self.namespace, self.admin = demo, namespace, demo.api("admin")
        demo.cluster.apply(WEB, namespace)

    def bind(self, files=FILES, **repo_settings):
        self.repo = self.demo.gitea.create_repo(files)
        repo_id = self.demo.register_repo(self.repo, "apps")
        self.admin.call("PATCH", f"/repos/{repo_id}", repo_settings)
        self.cluster = self.demo.register_cluster(self.namespace, repo=repo_id, namespaces=[self.namespace])

    def open(self, page, name="web", kind="Deployment.apps"):
        open_object(self.demo, self.demo.log_in(page, "operator"), self.cluster, self.namespace, name, kind)

    def replicas(self):
        return self.demo.cluster.get("apps/v1", "Deployment", "web", self.namespace)["spec"]["replicas"]

    def reconcile(self):
        self.demo.cluster.apply(self.repo.read("apps/web.yaml"), self.namespace)


@pytest.fixture
def own(demo, namespace):
    return Own(demo, namespace)


def test_a_newcomer_goes_from_registering_a_repo_to_a_commit_that_survives_a_reconcile(demo, page, own):
    own.repo = demo.gitea.create_repo(FILES)
    demo.log_in(page, "admin").get_by_text("Administration").click()
    page.get_by_role("link", name="GitOps repos").click()
    page.locator("a[href$='/repos/new']").first.click()
    page.get_by_label("Name", exact=True).fill(own.namespace)
    page.get_by_label("Remote", exact=True).fill(f" {own.repo.remote}/ ")
    page.get_by_label("Scope").fill("apps")
    page.get_by_role("button", name="Add repo").click()
    own.repo.add_deploy_key(page.get_by_label("Public key").input_value())
    page.get_by_role("button", name="Test the connection").click()
    expect(page.locator("#test .state")).to_have_text(["Reached, pinned", "Accepted, can write", "2 files", "By link"])

    page.get_by_role("link", name="Clusters").first.click()
    page.locator("a[href$='/clusters/new']").first.click()
    page.get_by_label("Name", exact=True).fill(own.namespace)
    page.get_by_label("Kubeconfig", exact=True).fill(demo.cluster.kubeconfig)
    page.get_by_role("button", name="Register").click()
    row, dialog = page.get_by_role("region", name=own.namespace), page.get_by_role("dialog")
    row.get_by_text("Actions").click()
    row.get_by_role("button", name="Bind to a repo").click()
    repo = dialog.locator("#repo option", has_text=own.namespace).get_attribute("value")
    dialog.get_by_label("Repo", exact=True).select_option(repo)
    dialog.get_by_label("Only these namespaces").check()
    dialog.get_by_label("Namespaces, separated by commas").fill(own.namespace)
    dialog.get_by_role("button", name="Save binding").click()
    expect(dialog).to_be_hidden()

    (cluster,) = [each["id"] for each in own.admin.call("GET", "/clusters")["items"] if each["name"] == own.namespace]
    open_object(demo, page, cluster, own.namespace, "web")
    plan(page, "Scale", replicas=3, reason="Winter sale")
    expect(page.locator("#repo-half .added .text")).to_have_text(["  replicas: 3  # enough for a weekday"])
    assert (own.replicas(), len(own.repo.commits())) == (2, 1)
    approve(page, "Reflected")
    expect(page.locator("#repo-half")).to_contain_text(own.repo.head()[:10])
    assert own.repo.read("apps/web.yaml") == WEB.replace("replicas: 2", "replicas: 3")
    own.reconcile()
    assert own.replicas() == 3


@pytest.mark.long
def test_with_the_box_unticked_a_reconcile_undoes_the_change(page, own):
    own.bind()
    own.open(page)
    plan(page, "Scale", replicas=3)
    page.get_by_label("Reflect to the repo").uncheck()
    expect(page.locator("#decision")).to_contain_text("Turned off by the operator.")
    approve(page, "Reflection off")
    assert (own.replicas(), len(own.repo.commits())) == (3, 1)
    own.reconcile()
    assert own.replicas() == 2


@pytest.mark.long
def test_if_unticking_fails_the_box_is_ticked_again_and_nothing_is_approved_meanwhile(page, own, console_errors):
    own.bind()
    own.open(page)
    plan(page, "Scale", replicas=3)
    held, box = [], page.get_by_label("Reflect to the repo")
    page.route("**/replan", lambda route: held.append(route))
    with page.expect_request("**/replan"):
        box.uncheck()
    expect(page.locator("#approve")).to_be_disabled()
    held[0].abort()
    expect(box).to_be_checked()
    expect(page.locator(".trouble").first).to_be_visible()
    page.unroute("**/replan")
    page.get_by_label("Keep this change").select_option(label="For 4 hours")
    expect(page.locator("#decision")).to_contain_text("The time counts from the apply.")
    expect_status(page, "planned")
    approve(page, "Reflected")
    expect(page.locator("#rollout .state")).to_have_text("Rolling out")
    page.get_by_role("button", name="Make it permanent").click()
    expect(page.locator("#time-limit")).to_have_count(0)
    assert all("replan" in error or "htmx" in error for error in console_errors)
    console_errors.clear()


@pytest.mark.long
def test_the_repos_default_turns_the_box_off_and_a_tick_replans_by_keyboard_alone(page, own):
    own.bind(reflect_by_default=False)
    own.open(page)
    plan(page, "Scale", replicas=3)
    expect(page.locator("#decision")).to_contain_text("Off by the repo's default.")
    expect(page.locator("#repo-half .diff")).to_have_count(0)
    page.get_by_label("Reflect to the repo").press("Space")
    expect_repo_state(page, "Will be committed")
    expect(page.get_by_label("Reflect to the repo")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect_repo_state(page, "Reflected")


@pytest.mark.long
def test_a_protected_branch_leads_to_a_proposal_and_its_merge_is_noticed(page, own):
    own.bind()
    own.repo.protect()
    own.open(page)
    plan(page, "Scale", replicas=3)
    approve(page, "Proposed, not merged")
    expect(page.locator("#repo-half")).to_contain_text("The next reconcile can undo it until someone merges")
    (branch,) = set(own.repo.branches()) - {"main"}
    assert "/compare/main..." in page.get_by_role("link", name="Open a pull request").get_attribute("href")
    own.repo.squash(branch)
    expect_repo_state(page, "Reflected")
    assert "replicas: 3" in own.repo.read("apps/web.yaml")


@pytest.mark.long
def test_deleting_an_overlays_last_object_offers_to_remove_the_overlay(demo, page, own):
    flags = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: flags\n"
    web = WEB + "          envFrom:\n            - configMapRef: {name: flags}\n"
    top = f"namespace: {own.namespace}\nresources:\n  - web.yaml\n"
    files = {"kustomization.yaml": top + "  - flags\n", "web.yaml": web, "flags/flags.yaml": flags}
    files["flags/kustomization.yaml"] = "resources:\n  - flags.yaml\n"
    demo.cluster.apply(flags, own.namespace)
    own.bind({f"apps/{name}": text for name, text in files.items()})
    own.open(page, "flags", "ConfigMap")
    plan(page, "Delete")
    expect(page.locator("[data-note=dangling_reference]")).to_contain_text("web")
    expect(page.get_by_label("Remove the whole overlay")).not_to_be_checked()
    page.get_by_label("Remove the whole overlay").check()
    expect(page.locator("#repo-half h3")).to_contain_text(["apps/kustomization.yaml"])
    expect_status(page, "planned")
    approve(page, "Reflected")
    assert own.repo.paths() == ["apps/kustomization.yaml", "apps/web.yaml"]
    assert (own.repo.read("apps/kustomization.yaml"), own.repo.read("apps/web.yaml")) == (top, web)


@pytest.mark.long
def test_a_charts_image_becomes_one_line_in_its_own_environments_values(demo, page):
    def image(namespace):
        deployment = demo.cluster.get("apps/v1", "Deployment", "payments", namespace)
        return deployment["spec"]["template"]["spec"]["containers"][0]["image"]

    staging, (repository, tag) = image("payments-staging"), image("payments").rsplit(":", 1)
    open_object(demo, demo.log_in(page, "operator"), demo.cluster_id, "payments", "payments")
    plan(page, "Set image", image=f"{repository}:5.1.4")
    expect(page.locator("#repo-half .rows")).to_contain_text("image.tag in apps/payments/values-production.yaml")
    approve(page, "Reflected")
    assert demo.repo.changed_lines() == [f'-  tag: "{tag}"', '+  tag: "5.1.4"']
    demo.reconcile()
    assert (image("payments"), image("payments-staging")) == (f"{repository}:5.1.4", staging)


@pytest.mark.long
def test_an_expired_login_during_a_poll_leads_to_the_login_page(page, own):
    own.bind()
    own.repo.protect()
    own.open(page)
    plan(page, "Scale", replicas=3)
    approve(page, "Proposed, not merged")
    card = page.url
    page.context.clear_cookies()
    page.wait_for_url(lambda url: "/login?next=" in url)
    assert card.endswith(page.url.partition("next=")[2])

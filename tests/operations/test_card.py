"""What the card names, warns of and offers, for each reader."""

import re

from tests.support.clusters import add_cluster, grant
from tests.support.portal import html, text
from tests.support.shop import FILES, SETTINGS, WEB, note_codes

READS_SETTINGS = WEB + "          envFrom: [{configMapRef: {name: settings}}]\n"


def page(shop, operation, user="operator"):
    return shop.portal.pages(user).get(f"/operations/{operation['id']}")


def limited_operator(shop):
    shop.portal.add_user("limited", "operator")
    grant(shop.portal, shop.cluster, "limited", namespaces=[shop.namespace])
    return shop.portal.api("limited")


def test_it_names_the_chain_and_only_the_notes_that_bear_on_the_change(bound):
    def application(name):
        source = f"{{repoURL: '{bound.repo.remote}', path: apps/{name}, targetRevision: main}}"
        spec = f"{{source: {source}, destination: {{name: in-cluster, namespace: {bound.namespace}}}}}"
        return f"apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}}}\nspec: {spec}\n"

    others = {f"apps/other-{n}/kustomization.yaml": "resources: [missing.yaml]\n" for n in range(2)}
    declared = {f"apps/root/{name}.yaml": application(name) for name in ("shop", "other-0", "other-1")}
    bound.repo.commit(dict.fromkeys(FILES) | {"apps/shop/web.yaml": WEB} | others | declared)
    bound.bind(entries=[{"path": "apps/root"}])
    plan, chain = bound.plan(bound.scale(3)), ["apps/root", "Application shop", "web.yaml"]
    for reply in (plan, limited_operator(bound).get(f"/operations/{plan['id']}").json):
        assert (reply["reflection"]["objects"][0]["chain"], note_codes(reply)) == (chain, [])
    assert html(page(bound, plan, "limited")).select_one("[data-chain]").text == " → ".join(chain)


def test_live_referrers_are_listed_once_and_whatever_the_box_says(bound):
    bound.repo.commit({"apps/web.yaml": READS_SETTINGS})
    bound.deploy(READS_SETTINGS)
    plan = bound.plan(bound.delete("ConfigMap", "settings"))
    assert note_codes(plan) == ["dangling_reference"]
    unticked = bound.replan(plan, reflect=False)
    (note,) = unticked["reflection"]["notes"]  # not its ReplicaSets and pods as well
    assert f"Deployment {bound.namespace}/web still points at ConfigMap settings" in note["message"]
    together = bound.plan(bound.delete("ConfigMap", "settings"), bound.delete("Deployment", "web"), reflect=False)
    assert note_codes(together) == []


def test_a_deletion_goes_stale_when_something_begins_to_use_the_object(shop):
    plan = shop.plan(shop.delete("ConfigMap", "settings"))
    shop.deploy(READS_SETTINGS)
    assert (shop.approve(plan).status_code, bool(shop.live("ConfigMap", "settings"))) == (409, True)
    plan = shop.replan(plan)
    assert (note_codes(plan), shop.finish(plan)["status"]) == (["still_in_use"], "done")


def test_the_box_speaks_of_removed_declarations_only_if_there_are_any(bound):
    bound.deploy(SETTINGS.replace("settings", "loose"))
    for name, is_said in (("settings", True), ("loose", False)):
        plan = bound.plan(bound.delete("ConfigMap", name), bound.scale(3))
        assert ("will be removed" in text(page(bound, plan))) == is_said


def test_a_limited_operator_gets_no_link_that_is_refused(bound_to_nowhere):
    shop = bound_to_nowhere
    limited_operator(shop)
    first = shop.run(shop.scale(3), reflect=False)
    elsewhere = shop.create("ConfigMap", shop.namespace)
    elsewhere["object"]["metadata"]["namespace"] = "default"
    wider = shop.run(shop.scale(4), elsewhere, reflect=False)
    pages = shop.portal.pages("limited")
    assert f"Operation {wider['id']} has since changed" in text(page(shop, first, "limited"))
    for path in (f"/operations/{first['id']}", f"/clusters/{shop.cluster}/drift"):
        shown = html(pages.get(path))
        assert not shown.select(f"[formaction^='/operations/{wider['id']}/']")
        links = {link["href"] for link in shown.select("main a[href^='/']")}
        assert [link for link in links if pages.get(link).status_code >= 400] == []


def test_support_is_not_told_to_plan_again(shop):
    plan = shop.plan(shop.scale(3))
    shop.patch_by_hand({"spec": {"replicas": 9}})
    assert shop.approve(plan).status_code == 409
    assert not re.search(r"\bPlan (it|the|again)", text(page(shop, plan, "support")))


def test_a_kind_that_cannot_be_listed_is_named_only_if_it_might_use_the_object(shop, kube_server):
    rules = [{"apiGroups": ["", "apps"], "resources": ["*"], "verbs": ["*"]}]
    shop.cluster = add_cluster(shop.portal, kube_server.limited_kubeconfig(rules, shop.namespace), "limited")
    grant(shop.portal, shop.cluster)
    plan = shop.plan(shop.delete("ConfigMap", "settings"))
    assert [note["message"].rpartition(": ")[2] for note in plan["reflection"]["notes"]] == ["CronJob, Job."]
    assert shop.finish(plan)["status"] == "done"

from tests.operations.test_pages import form_path
from tests.support.clusters import grant
from tests.support.portal import fields_in, html, text
from tests.support.shop import SETTINGS, WEB


def link(response, words):
    return html(response).find("a", string=words)["href"]


def test_adding_to_a_plan_follows_the_links_starts_from_the_plan_and_ends_with_cancel(shop):
    plan, pages = shop.plan(shop.scale(5)), shop.portal.pages("operator")
    listed = pages.get(link(pages.get(f"/operations/{plan['id']}"), "Add another change"), follow_redirects=True)
    assert fields_in(listed, "form.filters")["plan"] == str(plan["id"])
    web = pages.get(link(listed, "web"))

    scale = pages.get(link(web, "Scale"))
    assert (fields_in(scale)["replicas"], link(scale, "Cancel")) == ("5", f"/operations/{plan['id']}")
    typed = fields_in(pages.get(link(web, "Edit as YAML")))
    pages.post(link(web, "Edit as YAML"), data=typed | {"yaml": typed["yaml"].replace("replicas: 5", "replicas: 6")})
    assert "+  replicas: 6" in shop.get(plan)["changes"][0]["diff"]

    afresh = pages.get(form_path(shop, "scale"))
    assert (fields_in(afresh)["replicas"], fields_in(afresh).get("plan")) == ("2", None)
    assert fields_in(pages.get(link(afresh, "Add to that plan")))["replicas"] == "6"


def test_typed_yaml_outlasts_its_object_and_can_make_it_anew(shop):
    pages, path = shop.portal.pages("operator"), form_path(shop, "yaml")
    typed = fields_in(pages.get(path))
    shop.run(shop.delete("Deployment", "web"))

    gone = pages.post(path, data=typed | {"yaml": typed["yaml"].replace("calm", "busy")})

    assert "The cluster has no Deployment" in text(gone)
    card = pages.post(html(gone).select_one("[formaction]")["formaction"], data=fields_in(gone)).location
    assert "value: busy" in shop.api.get(card).json["changes"][0]["diff"]
    for action, field in (("scale", "replicas"), ("image", "image"), ("env", "value"), ("resources", "limits_cpu")):
        assert fields_in(pages.post(form_path(shop, action), data={field: "7"}))[field] == "7"


def test_a_bad_quantity_marks_its_field_and_is_explained_everywhere(shop):
    typed = {"container": "web", "requests_cpu": "1", "limits_memory": "512MB"}
    refused = shop.portal.pages("operator").post(form_path(shop, "resources"), data=typed)
    assert [field["name"] for field in html(refused).select("[aria-invalid]")] == ["limits_memory"]

    containers = [{"name": "web", "resources": {"limits": {"memory": "512MB"}}}]
    plan = shop.plan(shop.update({"spec": {"template": {"spec": {"containers": containers}}}}))
    assert plan["status"] == "invalid"
    assert "containers[web].resources.limits.memory is “512MB”, which is not a quantity" in plan["error"]


def test_an_error_in_pasted_objects_says_which_one(shop):
    pages, first = shop.portal.pages("operator"), SETTINGS.replace("settings", "first")
    second = WEB.replace("name: web\nspec", "name: second\nspec")
    for old, new in (("replicas:", "replicsa:"), ("apps/v1", "apps/v9"), ("replicas: 2", "replicas: '2'")):
        typed = {"yaml": f"{first}---\n{second.replace(old, new)}", "namespace": shop.namespace}
        said = html(pages.post(f"/clusters/{shop.cluster}/create", data=typed)).select_one("#yaml-help .error").text
        assert said.startswith(f"Deployment {shop.namespace}/second: ")


def test_an_objects_page_offers_only_what_can_be_done(shop):
    owner = {"apiVersion": "v1", "kind": "Node", "name": "one", "uid": "1", "controller": True}
    spec = {"containers": [{"name": "a", "image": "a"}], "restartPolicy": "Never"}
    shop.deploy(
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}},
        {"apiVersion": "v1", "kind": "Node", "metadata": {"name": shop.namespace}},
    )
    node = shop.kube.get("v1", "Node", shop.namespace)["metadata"]
    owner |= {"name": node["name"], "uid": node["uid"]}
    shop.deploy(
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "ownerReferences": [owner]}, "spec": spec},
        {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "a"}, "spec": {"template": {"spec": spec}}},
    )
    shop.portal.add_user("narrow", "operator")
    grant(shop.portal, shop.cluster, "narrow", namespaces=[shop.namespace])
    pages = shop.portal.pages("narrow")
    for version, kind, offered in (("v1", "Pod", ["Set image"]), ("batch/v1", "Job", [])):
        address = f"api_version={version}&kind={kind}&namespace={shop.namespace}&name=a"
        page = html(pages.get(f"/clusters/{shop.cluster}/object?{address}"))
        assert [button.text for button in page.select(".heading .button")] == [*offered, "Edit as YAML", "Delete"]
        assert {pages.get(each["href"]).status_code for each in page.select("main a")} == {200}
    shop.kube.api.call("DELETE", shop.kube.path("v1", "Node", shop.namespace))

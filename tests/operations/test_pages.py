import pytest

from app.operations.diffs import files_of
from tests.support.portal import html, text

CONTAINER = "spec.template.spec.containers[web]"


def form_path(shop, action, kind="Deployment", name="web"):
    target = shop.target(kind, name)
    query = f"api_version={target['apiVersion']}&kind={kind}&namespace={shop.namespace}&name={name}"
    return f"/clusters/{shop.cluster}/change/{action}?{query}"


def test_each_form_plans_just_its_own_change(shop):
    pages = shop.portal.pages("operator")
    for action, typed, fields in [
        ("scale", {"replicas": " 0 "}, ["spec.replicas"]),
        ("image", {"image": " shop/web:1.5 "}, [f"{CONTAINER}.image"]),
        ("env", {"variable": "MODE", "value": "busy"}, [f"{CONTAINER}.env[MODE].value"]),
        ("env", {"variable": "MODE", "remove": "true"}, [f"{CONTAINER}.env[MODE]"]),
        ("resources", {"limits_memory": "1Gi"}, [f"{CONTAINER}.resources.limits.memory"]),
        ("delete", {}, []),
    ]:
        assert pages.get(form_path(shop, action)).status_code == 200
        card = pages.post(form_path(shop, action), data={"container": "web"} | typed).location
        assert shop.api.get(card).json["changes"][0]["fields"] == fields
        assert html(pages.get(card)).select(".diff .added, .diff .removed")


def test_editing_as_yaml_does_not_put_back_what_others_changed_meanwhile(shop):
    pages, path = shop.portal.pages("operator"), form_path(shop, "yaml")
    original = html(pages.get(path)).select_one("[name=original]")["value"].replace("\n", "\r\n")
    shop.patch_by_hand({"spec": {"replicas": 5}})
    card = pages.post(path, data={"original": original, "yaml": original.replace("calm", "busy")}).location
    assert shop.api.get(card).json["changes"][0]["fields"] == [f"{CONTAINER}.env[MODE].value"]


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("kind: [", "not valid YAML"),
        ("kind: ConfigMap", "has no apiVersion"),
        ("{apiVersion: v1, kind: ConfigMap, metadata: {name: x}, datta: {}}", 'unknown field "datta"'),
        ("{apiVersion: v1, kind: Thing, metadata: {name: x}}", "no kind"),
    ],
)
def test_bad_yaml_gets_a_message_beside_its_field_and_is_kept(shop, typed, words):
    data = {"yaml": typed, "namespace": shop.namespace}
    page = html(shop.portal.pages("operator").post(f"/clusters/{shop.cluster}/create", data=data))
    assert words in page.select_one("#yaml-help .error").text
    assert page.select_one("#yaml").text.strip() == typed
    assert shop.api.get("/operations").json["items"] == []


def test_deleting_a_claim_takes_typing_its_name(shop):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    shop.run(shop.create("PersistentVolumeClaim", "orders", spec=spec))
    plan, pages = shop.plan(shop.delete("PersistentVolumeClaim", "orders")), shop.portal.pages("operator")
    assert "no data goes with it" in text(pages.get(f"/operations/{plan['id']}"))
    for typed, status in [("order", "planned"), (" orders ", "done")]:
        data = {"digest": plan["digest"], f"name_{plan['changes'][0]['id']}": typed}
        pages.post(f"/operations/{plan['id']}/approve", data=data)
        assert shop.get(plan)["status"] == status


def test_support_reads_the_card_and_gets_no_button(shop):
    markup = "<script>alert(1)</script> {{ 7 * 7 }} %(x)s"
    plan, pages = shop.plan(shop.colour(markup), reason=markup), shop.portal.pages("support")
    for path in (f"/operations/{plan['id']}", "/operations", "/", "/audit"):
        page = pages.get(path)
        assert markup in text(page)
        assert not html(page).select("main script, #card button")


def test_a_removed_line_that_looks_like_a_header_stays_a_line():
    (file,) = files_of("--- a/x.yaml\n+++ b/x.yaml\n@@ -4,2 +4 @@\n--- x\n kept\n\\ No newline at end of file\n")
    assert [(line.kind, line.text, line.old, line.new) for line in file.lines] == [
        ("removed", "-- x", 4, None),
        ("kept", "kept", 5, 4),
    ]


@pytest.mark.parametrize("path", ["/", "/operations"])
@pytest.mark.long
def test_operations_that_need_a_person_come_before_newer_ones_that_do_not(bound, path):
    awaiting = bound.plan(bound.delete("ConfigMap", "settings"))
    missing = bound.run(bound.colour("red"), reflect=False)
    reflected = bound.run(bound.scale(3))
    bound.repo.protect()
    proposed = bound.run(bound.scale(4))

    page = html(bound.portal.pages("operator").get(path))

    def listed(place):
        return [int(link["href"].rpartition("/")[2]) for link in page.select(f"{place} table.operations a")]

    first = [awaiting["id"], missing["id"], proposed["id"]]
    newest_first = [each["id"] for each in (proposed, reflected, missing, awaiting)]
    assert [listed(shelf) for shelf in ("#awaiting", "#not_in_repo", "#proposed")] == [[each] for each in first]
    assert listed("main") == first + (newest_first if path == "/operations" else [])

"""What a card offers besides its edit, and the overrides that edits leave behind."""

from datetime import timedelta

import pytest

from tests.support.charts import chart, container
from tests.support.clusters import created
from tests.support.portal import html
from tests.support.shop import WEB, note_codes, state

K = "kustomization.yaml"
API = WEB.replace("name: web\nspec", "name: api\nspec").replace("app: web", "app: api")


def image(tag):
    return {"spec": {"template": {"spec": {"containers": [{"name": "web", "image": f"shop/web:{tag}"}]}}}}


def tag_of(shop, name="web"):
    return shop.live(name=name)["spec"]["template"]["spec"]["containers"][0]["image"].partition(":")[2]


@pytest.fixture
def layered(bound):
    """An overlay over a base that lies outside the scope."""
    overlay = f"namespace: {bound.namespace}\nresources:\n  - ../../base\n"
    gone = dict.fromkeys(("apps/web.yaml", "apps/settings.yaml"))
    bound.repo.commit({**gone, f"base/{K}": "resources: [web.yaml]\n", "base/web.yaml": WEB, f"apps/prod/{K}": overlay})
    return bound


def test_one_click_adds_the_changes_that_a_shared_value_also_makes(bound):
    templates = [text.replace("web:1.4", "web:{{ .Values.tag }}") for text in (WEB, API)]
    bound.repo.commit({"apps/web.yaml": None} | chart("tag: '1.4'\n", *templates, at="apps/shop"))
    bound.deploy(API)
    declined = bound.plan(bound.update(image("1.5")))
    field = "spec.template.spec.containers[web].image"
    assert state(declined) == ("write_failed", "render_mismatch")
    assert [(each["name"], each["fields"]) for each in declined["also"]] == [("api", [field])]

    pages = bound.portal.pages("operator")
    pages.post(html(pages.get(f"/operations/{declined['id']}")).select_one("#also button")["hx-post"])
    done = bound.finish(bound.settled(declined))

    assert (state(done), done["also"]) == (("reflected", None), [])
    assert (tag_of(bound), tag_of(bound, "api")) == ("1.5", "1.5")
    assert bound.repo.read("apps/shop/values.yaml") == "tag: '1.5'\n"


def test_a_change_that_is_offered_adds_to_what_its_object_has(bound):
    more = "          env:\n{{- range .Values.env }}\n            - {{ toJson . }}\n{{- end }}\n"
    templates = [text.replace("          env:\n", more) for text in (WEB, API)]
    bound.repo.commit({"apps/web.yaml": None} | chart("env: []\n", *templates, at="apps/shop"))
    bound.deploy(API)
    added, kept = {"name": "TRACE", "value": "all"}, {"name": "MODE", "value": "calm"}
    declined = bound.plan(bound.update(container(name="web", env=[added])))

    done = bound.finish(bound.settled(created(bound.act(declined, "also"))))

    (api,) = bound.live(name="api")["spec"]["template"]["spec"]["containers"]
    assert (state(done), api["image"], api["env"]) == (("reflected", None), "shop/web:1.4", [added, kept])


@pytest.mark.long
def test_the_shared_input_can_be_changed_instead_of_pinning_the_image(bound):
    images = "images:\n  - name: shop/web\n    newTag: '1.4'\n"
    bound.repo.commit({"apps/api.yaml": API, f"apps/{K}": f"resources: [web.yaml, api.yaml]\n{images}"})
    bound.deploy(API)
    pinning = bound.plan(bound.update(image("1.5")))
    assert "pins_value" in note_codes(pinning)

    done = bound.finish(bound.settled(created(bound.act(pinning, "also"))))

    assert "pins_value" not in note_codes(done)
    assert (tag_of(bound, "api"), bound.repo.changed_lines()) == ("1.5", ["-    newTag: '1.4'", "+    newTag: '1.5'"])


@pytest.mark.long
def test_the_operator_picks_among_the_proved_places(bound):
    roots = {f"apps/{name}/{K}": f"resources: [{name}.yaml]\n" for name in ("web", "api")}
    bound.repo.commit({"apps/web.yaml": None, "apps/settings.yaml": None, **roots})
    bound.repo.commit({"apps/web/web.yaml": WEB, "apps/api/api.yaml": API})
    planned = bound.plan(bound.create("ConfigMap", "holidays", data={"next": "soon"}))
    change = planned["changes"][0]
    assert [place["name"] for place in change["places"]] == ["apps/api", "apps/web"]
    assert len(html(bound.portal.pages("operator").get(f"/operations/{planned['id']}")).select("[name=place]")) == 2

    address = f"/operations/{planned['id']}/changes/{change['id']}/place"
    assert bound.api.put(address, json={"place": "elsewhere"}).status_code == 422
    done = bound.finish(bound.settled(created(bound.api.put(address, json={"place": change["places"][1]["id"]}))))

    assert (state(done), done["reflection"]["files"]) == (("reflected", None), change["places"][1]["files"])
    assert "holidays" in bound.repo.read(f"apps/web/{K}")


@pytest.mark.long
def test_a_new_env_var_is_applied_where_the_repo_will_put_it(layered):
    appended = {"op": "add", "path": "/spec/template/spec/containers/0/env/-", "value": {"name": "A", "value": "b"}}

    done = layered.run(layered.update([appended], patch_type="json"))

    assert state(done) == ("reflected", None)
    assert [each["name"] for each in layered.live()["spec"]["template"]["spec"]["containers"][0]["env"]] == [
        "A",
        "MODE",
    ]
    assert done["changes"][0]["diff"].index("name: A") < done["changes"][0]["diff"].index("name: MODE")


def standing(shop, monkeypatch):
    monkeypatch.setattr("app.bindings.lookups.FRESH", timedelta())
    assert shop.api.get(f"/clusters/{shop.cluster}/overrides").json["status"] == "running"
    shop.portal.work()
    monkeypatch.setattr("app.bindings.lookups.FRESH", timedelta(hours=1))
    return shop.api.get(f"/clusters/{shop.cluster}/overrides").json["items"]


@pytest.mark.parametrize(("released", "fields"), [("1.6", 0), ("2.0", 1)])
@pytest.mark.long
def test_removing_an_override_leads_to_what_the_base_gives_today(layered, monkeypatch, released, fields):
    before = layered.repo.read(f"apps/prod/{K}")
    first, _ = (layered.run(layered.update(image(tag))) for tag in ("1.5", "1.6"))
    layered.repo.commit({"base/web.yaml": WEB.replace("web:1.4", f"web:{released}")})

    (override,) = standing(layered, monkeypatch)
    assert (override["operation"], len(override["fields"])) == (first["id"], fields)
    page = html(layered.portal.pages("operator").get(f"/clusters/{layered.cluster}/overrides"))
    assert "Plan its removal" in page.text
    removal = layered.settled(created(layered.act(first, "remove-override")))
    assert removal["reflection"]["files"] == [f"apps/prod/{K}"]
    done = layered.finish(removal)

    assert (state(done), tag_of(layered)) == (("reflected", None), released)
    assert layered.repo.read(f"apps/prod/{K}") == before
    assert standing(layered, monkeypatch) == []


@pytest.mark.long
def test_an_override_that_someone_took_out_is_not_listed(layered, monkeypatch):
    before = layered.repo.read(f"apps/prod/{K}")
    scaled = layered.run(layered.scale(5))
    layered.repo.commit({f"apps/prod/{K}": before})

    assert standing(layered, monkeypatch) == []
    assert layered.act(scaled, "remove-override").status_code == 409


@pytest.fixture
def idle_override(layered):
    """The operation whose override the base has caught up with."""
    scaled = layered.run(layered.scale(5))
    layered.repo.commit({"base/web.yaml": WEB.replace("replicas: 2", "replicas: 5")})
    return scaled


@pytest.mark.long
def test_a_proposed_removal_that_changes_no_object_is_reflected_only_by_its_merge(layered, idle_override, monkeypatch):
    layered.bind(delivery="proposal")

    def propose():
        assert [each["operation"] for each in standing(layered, monkeypatch)] == [idle_override["id"]]
        removal = layered.finish(layered.settled(created(layered.act(idle_override, "remove-override"))))
        layered.sweep()
        assert state(layered.get(removal)) == ("write_failed", "proposed")
        return removal

    layered.repo.delete_branch(propose()["reflection"]["branch"])
    layered.sweep()
    removal = propose()
    assert layered.repo.merge(removal["reflection"]["branch"], squash=True)
    layered.sweep()

    assert state(layered.get(removal)) == ("reflected", "merged")
    assert "replicas" not in layered.repo.read(f"apps/prod/{K}")


def test_a_removal_is_not_reflected_while_the_override_stays(layered, idle_override, monkeypatch):
    standing(layered, monkeypatch)
    removal = layered.settled(created(layered.act(idle_override, "remove-override")))
    commented = layered.repo.read(f"apps/prod/{K}").replace("count: 5", "count: 5 # for the sale")
    layered.repo.commit({f"apps/prod/{K}": commented})

    assert state(layered.finish(removal)) == ("write_failed", "repo_moved")
    assert layered.repo.read(f"apps/prod/{K}") == commented


@pytest.mark.long
def test_an_override_in_a_source_that_fails_to_render_is_not_called_gone(layered, monkeypatch):
    layered.run(layered.scale(5))
    layered.repo.commit({f"base/{K}": "resources: [gone.yaml]\n"})

    assert standing(layered, monkeypatch) == []
    assert layered.api.get(f"/clusters/{layered.cluster}/overrides").json["status"] == "failed"
    page = html(layered.portal.pages("operator").get(f"/clusters/{layered.cluster}/overrides")).text
    assert ("Could not look" in page, "No overrides" in page) == (True, False)

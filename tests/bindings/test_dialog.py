import pytest

from tests.support.clusters import stored, trail
from tests.support.portal import fields_in, html, text

CHART = {"repository": "oci://charts.example/stable", "name": "web", "version": "1.2.3"}


@pytest.fixture
def dialog(portal, cluster, repo):
    """Opens the dialog, or sends its form."""
    pages, path = portal.pages("admin"), f"/clusters/{cluster}/binding"
    return lambda fields=None: pages.post(path, data={"repo": repo, **fields}) if fields else pages.get(path)


def test_an_empty_list_is_saved_only_after_its_warning(dialog, cluster):
    typed = {"namespaces_mode": "only", "namespaces": " , "}
    assert "Not saved yet. An empty list means that nothing is in scope" in text(dialog(typed))
    assert stored(cluster).binding is None
    assert dialog({**typed, "nothing_in_scope": "true"}).status_code == 303
    assert (stored(cluster).binding.namespaces, stored(cluster).binding.kinds) == ([], None)


def test_a_list_that_is_not_chosen_does_not_narrow(dialog, cluster):
    dialog({"namespaces_mode": "all", "namespaces": "shop"})
    assert stored(cluster).binding.namespaces is None


def test_saving_the_dialog_as_it_opened_changes_nothing(dialog, admin, cluster, repo):
    files = ["apps/a.yaml#spec.values", {"path": "apps/#b.yaml"}]
    sources = [
        {"path": "apps/old", "exclude": True, "load_anywhere": True},
        {"path": "apps/web", "release": "a", "values": files, "extra_values": {"on": "1.10", "ç": [None]}},
        {"path": "apps/web", "release": "b", "chart": {**CHART, "username": "reader", "password": "hunter2"}},
    ]
    binding = {
        "path": "apps",
        "namespaces": ["a", "b"],
        "kinds": ["Service"],
        "delivery": "proposal",
        "sources": sources,
        "helm": 3,
        "entries": [
            {"path": "clusters/prod"},
            {"path": "root", "values": ["a.yaml", "b.yaml"], "destination": "eu", "labels": {"env": "prod", "a/b": ""}},
        ],
    }
    admin.put(f"/clusters/{cluster}/binding", json={"repo": repo, **binding})
    assert "hunter2" not in dialog().text
    assert dialog(fields_in(dialog())).status_code == 303
    assert len(trail("binding")) == 1
    assert [login.parts["password"] for login in stored(cluster).binding.repo.chart_logins] == ["hunter2"]


def test_sources_are_added_and_removed_without_saving(dialog, cluster):
    fields = {}
    for added in ("plain:apps/shop", "plain:apps/shop", "helm:apps/web", "helm:apps/web"):
        fields = fields_in(dialog({**fields, "add_source": added}))
    fields = fields_in(dialog({**fields, "sources.1.release": "first", "add_source": "helm:apps/web"}))
    fields = fields_in(dialog({**fields, "drop_row": "sources.1"}))
    paths = {name: value for name, value in fields.items() if name.endswith(".path")}
    assert paths == {"sources.0.path": "apps/shop", "sources.2.path": "apps/web"}
    assert stored(cluster).binding is None


@pytest.mark.parametrize(
    ("field", "typed"), [("values", "a.yaml\n../b.yaml"), ("chart.version", "latest"), ("path", "")]
)
def test_a_sources_error_is_shown_beside_its_field(dialog, field, typed):
    source = {
        "path": "apps/web",
        "layout": "remote",
        **{f"chart.{name}": value for name, value in CHART.items()},
        field: typed,
    }
    response = dialog({f"sources.7.{name}": value for name, value in source.items()})
    assert response.status_code == 422
    assert [wrong["name"] for wrong in html(response).select("details[open] [aria-invalid]")] == [f"sources.7.{field}"]
    assert fields_in(response)[f"sources.7.{field}"] == typed.replace("\n", "\r\n")


def test_the_row_tells_an_empty_list_from_not_narrowed(portal, admin, cluster, repo):
    admin.put(f"/clusters/{cluster}/binding", json={"repo": repo, "kinds": []})
    row = text(portal.pages("support").get("/clusters"))
    assert "Namespaces Not narrowed Kinds Empty list" in row
    assert "An empty list means that nothing is in scope" in row


def test_unbinding(portal, admin, cluster, repo):
    admin.put(f"/clusters/{cluster}/binding", json={"repo": repo})
    pages = portal.pages("admin")
    assert "Not bound" in text(pages.post(f"/clusters/{cluster}/binding/remove", follow_redirects=True))

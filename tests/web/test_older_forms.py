"""A form that was opened before someone else saved must not undo what they did."""

import pytest
from sqlalchemy import update

from app.bindings import service as bindings
from app.bindings.models import Binding
from app.platform import db
from tests.support.clusters import add_cluster, add_repo, created, stored
from tests.support.portal import fields_in, html, text

OVERTAKEN = "someone else changed this after you opened the form"


class OpenForm:
    def __init__(self, portal, path, username="admin"):
        self.pages, self.path = portal.pages(username), path
        self.fields = fields_in(self.pages.get(path))

    def send(self, typed):
        reply = self.pages.post(self.path, data=self.fields | typed)
        if reply.status_code != 303:
            self.fields = fields_in(reply)
        return reply

    def send_twice(self, typed):
        """The first reply, which must report the other person's change. The form is then sent as it came back."""
        first = self.send(typed)
        assert (first.status_code, OVERTAKEN in text(first)) == (409, True)
        second = self.send({})
        assert second.status_code == 303, text(second)
        return first


@pytest.fixture
def admin(portal):
    return portal.api("admin")


@pytest.fixture
def binding(portal, admin, kube_server):
    """Its path, and a function that replaces it and gives what is then stored."""
    cluster, repo = add_cluster(portal, kube_server.kubeconfig), add_repo(portal)
    path = f"/clusters/{cluster}/binding"
    return path, lambda **parts: created(admin.put(path, json={"repo": repo, **parts}))


def test_a_user_stays_disabled(portal, admin):
    user = portal.user("operator").id
    form = OpenForm(portal, f"/admin/users/{user}")
    admin.patch(f"/users/{user}", json={"disabled": True, "role": "support"})
    form.send_twice({"name": "On call"})
    saved = created(admin.patch(f"/users/{user}", json={}))
    assert (saved["name"], saved["disabled"], saved["role"]) == ("On call", True, "support")


def test_a_second_approver_stays_on_and_impersonation_off(portal, admin, kube_server):
    cluster = add_cluster(portal, kube_server.kubeconfig, impersonate=True)
    form = OpenForm(portal, f"/clusters/{cluster}/edit")
    admin.patch(f"/clusters/{cluster}", json={"second_approver": True, "impersonate": False})
    form.send_twice({"name": "live"})
    saved = stored(cluster)
    assert (saved.name, saved.second_approver, saved.impersonate) == ("live", True, False)


def test_a_token_typed_for_one_remote_is_not_saved_for_another_unseen(portal, admin):
    repo = add_repo(portal)
    admin.patch(f"/repos/{repo}", json={"remote": "https://one.invalid/a/b", "web_url": "https://one.invalid"})
    form = OpenForm(portal, f"/admin/repos/{repo}/edit")
    theirs = {"remote": "https://two.invalid/a/b", "reflect_by_default": False, "web_url": None, "sign_commits": True}
    admin.patch(f"/repos/{repo}", json=theirs)
    form.send_twice({"token": "for-one", "branch": "live"})
    assert admin.get(f"/repos/{repo}").json.items() >= (theirs | {"branch": "live", "has_token": False}).items()


def test_a_field_that_both_changed_names_the_other_value_before_it_is_replaced(portal, admin):
    repo = add_repo(portal)
    form = OpenForm(portal, f"/admin/repos/{repo}/edit")
    admin.patch(f"/repos/{repo}", json={"branch": "theirs"})
    assert "changed this to “theirs”" in html(form.send_twice({"branch": "mine"})).select_one("#branch-help").text
    form = OpenForm(portal, f"/admin/repos/{repo}/edit")
    admin.patch(f"/repos/{repo}", json={"branch": "agreed"})
    assert form.send({"branch": "agreed"}).status_code == 303


def test_a_bindings_sources_are_merged_though_their_positions_shifted(portal, admin, binding):
    path, bind = binding
    chart = {"repository": "oci://charts.example/stable", "name": "web", "version": "1.2.3"}
    a, c = {"path": "apps/a"}, {"path": "apps/c"}
    b = {"path": "apps/b", "release": "b", "chart": chart, "values": ["apps/1.yaml", "apps/2.yaml"]}
    bind(sources=[a, b, c])
    form = OpenForm(portal, path)
    bind(namespaces=["shop"], sources=[b | {"exclude": True}, c, {"path": "apps/d", "exclude": True}])
    reply = form.send_twice({"sources.2.namespace": "mine", "delivery": "proposal"})
    assert "Someone else removed apps/a." in text(reply)
    saved = admin.get(path).json
    assert (saved["namespaces"], saved["delivery"]) == (["shop"], "proposal")
    sources = {each["path"]: (each["exclude"], each["namespace"]) for each in saved["sources"]}
    assert sources == {"apps/b": (True, None), "apps/c": (False, "mine"), "apps/d": (True, None)}


def test_a_source_that_both_changed_comes_back_twice_and_one_must_go(portal, admin, binding):
    path, bind = binding
    bind(sources=[{"path": "apps/a"}])
    form = OpenForm(portal, path)
    theirs = bind(sources=[{"path": "apps/a", "exclude": True}])
    assert form.send({"sources.0.namespace": "mine"}).status_code == 409
    assert "apps/a is listed twice" in text(form.send({}))
    assert admin.get(path).json == theirs


def test_a_binding_made_meanwhile_survives_the_dialogs_own_round_trips(portal, admin, binding):
    path, bind = binding
    form = OpenForm(portal, path)
    bind(sources=[{"path": "apps/a", "exclude": True}])
    assert OVERTAKEN in text(form.send({"add_source": "plain:apps/b"}))
    assert form.send({}).status_code == 303
    assert [(each["path"], each["exclude"]) for each in admin.get(path).json["sources"]] == [
        ("apps/a", True),
        ("apps/b", False),
    ]


def test_a_binding_saved_during_the_request_is_not_written_over(portal, binding, monkeypatch):
    (path, bind), draft = binding, bindings.draft
    bind()

    def overtaken(*arguments):
        with db.engine().begin() as other:
            other.execute(update(Binding).values(version="theirs"))
        return draft(*arguments)

    monkeypatch.setattr(bindings, "draft", overtaken)
    form = OpenForm(portal, path)
    assert form.pages.post(path, data=form.fields | {"delivery": "proposal"}).status_code == 409


@pytest.mark.parametrize(
    ("action", "typed", "fields"),
    [
        ("resources", lambda _: {"limits_cpu": "2"}, ["resources.limits.cpu"]),
        ("yaml", lambda opened: {"yaml": opened["yaml"].replace("calm", "busy")}, ["env[MODE].value"]),
    ],
)
def test_a_colleagues_memory_limit_is_not_put_back(shop, action, typed, fields):
    def limit(memory):
        container = {"name": "web", "resources": {"limits": {"memory": memory}}}
        shop.patch_by_hand({"spec": {"template": {"spec": {"containers": [container]}}}})

    limit("256Mi")
    target = f"api_version=apps/v1&kind=Deployment&namespace={shop.namespace}&name=web"
    form = OpenForm(shop.portal, f"/clusters/{shop.cluster}/change/{action}?{target}", "operator")
    limit("1Gi")
    form.send_twice(typed(form.fields)) if action == "resources" else form.send(typed(form.fields))
    (change,) = shop.get({"id": 1})["changes"]
    assert [field.partition("[web].")[2] for field in change["fields"]] == fields


def test_drift_is_not_acknowledged_at_a_value_that_the_page_did_not_show(bound, drift):
    def tick():
        return {"chosen": html(pages.get(drift.path)).select_one("[name=chosen]")["value"], "reason": "The sale"}

    pages = bound.portal.pages("operator")
    bound.patch_by_hand({"spec": {"replicas": 3}})
    drift.read()
    older = tick()
    bound.patch_by_hand({"spec": {"replicas": 30}})
    drift.read()
    assert [pages.post(f"{drift.path}/acknowledge", data=each).status_code for each in (older, tick())] == [409, 303]


def test_discard_on_an_older_page_leaves_a_newer_key(portal, admin):
    repo, pages = add_repo(portal), portal.pages("admin")
    admin.post(f"/repos/{repo}/rotation")
    older, other_tab = (fields_in(pages.get(f"/admin/repos/{repo}"), "[action$=cancel]") for _ in range(2))
    assert pages.post(f"/admin/repos/{repo}/rotation/cancel", data=other_tab).status_code == 303
    admin.post(f"/repos/{repo}/rotation")
    assert pages.post(f"/admin/repos/{repo}/rotation/cancel", data=older).status_code == 409


@pytest.mark.parametrize("snapshot", ["{", "[]", '{"name": 1}', '{"name": "\\ud800"}'])
def test_a_damaged_snapshot_saves_nothing(portal, snapshot):
    form = OpenForm(portal, f"/admin/users/{portal.user('operator').id}")
    reply = form.pages.post(form.path, data=form.fields | {"opened_with": snapshot, "name": "Changed"})
    assert (reply.status_code, portal.user("operator").name) == (422, "Operator")

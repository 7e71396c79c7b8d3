import pytest
from sqlalchemy import delete, select
from sqlalchemy.exc import IntegrityError

from app.bindings.models import Binding, Delivery
from app.clusters.models import Cluster
from app.platform.audit import Event
from app.platform.db import session
from app.repos import connection
from app.repos.models import Repo
from tests.support.portal import html, text

NEW = {"name": "shop", "remote": "git@git.invalid:platform/shop.git", "branch": "main", "scope": "apps"}
BAD = {
    "remote": [
        "",
        "-oProxyCommand=true:a/b",
        "git@-host:a/b",
        "git@host.invalid:-a",
        "ssh://-host/a",
        "file:///srv/repo",
        "/srv/repo",
        "ext::true",
        "git://host.invalid/a",
        "http://host.invalid/a",
        "https://token@host.invalid/a",
        "https://me:secret@bitbucket.org/a/b",
        f"https://{'t' * 52}@dev.azure.com/org/ops/_git/shop",
        "ssh://git:secret@host.invalid/a",
        "ssh://host.invalid:99999/a",
        "ssh://host.invalid",
        "git@host..invalid:a",
        "git@host.invalid:a b",
        "git@host.invalid:a\nb",
    ],
    "branch": ["", "-f", "+main", "a..b", "a b", "a:b", "*", "a.lock", "HEAD", "refs/tags/v1"],
    "scope": ["..", "apps/../..", "/etc", "apps\\prod", ".git"],
    "reflect_by_default": ["sometimes", None],
    "proposal_prefix": ["-x", "a b"],
    "committer_email": ["nobody"],
    "web_url": ["javascript:alert(1)"],
    "token": ["not-for-ssh"],
    "ca_certificate": ["not a certificate"],
}


@pytest.mark.parametrize("field", BAD)
def test_bad_input_is_refused_by_field(portal, field):
    admin = portal.api("admin")
    for value in BAD[field]:
        refused = admin.post("/repos", json=NEW | {field: value})
        assert (refused.status_code, list(refused.json.get("errors", ()))) == (422, [field]), value
    assert admin.get("/repos").json["items"] == []


def test_pasted_values_are_forgiven(register):
    record = register(" ssh://git@[::1]:2222/a/b.git/ ", branch=" refs/heads/env/prod", scope="./a//b/ ")
    assert (record["remote"], record["branch"], record["scope"]) == ("ssh://git@[::1]:2222/a/b.git", "env/prod", "a/b")
    record.edit(scope="", proposal_prefix="ops")
    assert (record["scope"], record["proposal_prefix"]) == (".", "ops/")


def test_the_form_keeps_what_was_typed_and_opens_the_part_with_the_error(portal, register):
    register()
    admin = portal.pages("admin")
    refused = html(admin.post("/admin/repos/new", data=NEW | {"scope": "../x", "web_url": "nope", "token": "s3cret"}))
    assert refused.select_one("#scope[aria-invalid]")["value"] == "../x"
    assert refused.select_one("details[open] #web_url[aria-invalid]")
    assert "s3cret" not in str(refused)
    assert "Another repo has this name" in html(admin.post("/admin/repos/new", data=NEW)).select_one("#name-help").text


@pytest.mark.parametrize(
    ("default", "ticks"), [(True, [True, True]), ("updates_only", [True, False]), (False, [False, False])]
)
def test_saving_the_form_unchanged_changes_nothing(portal, register, default, ticks):
    record = register(reflect_by_default=default, sign_commits=True, allow_network=True, provider="gitlab")
    before, admin = record.api.get(record.path).json, portal.pages("admin")
    form = html(admin.get(f"{record.page}/edit")).select_one("main form")
    typed = form.select("input:not([type=radio], [type=checkbox]), input[checked]")
    data = {field["name"]: field["value"] for field in typed} | {"provider": form.select_one("[selected]")["value"]}
    assert admin.post(f"{record.page}/edit", data=data).status_code == 303
    assert record.api.get(record.path).json == before
    assert before["reflect_by_default"] == default
    assert [record.model().ticks_box(creates) for creates in (False, True)] == ticks


def test_an_edit_makes_it_untested_and_only_some_make_plans_stale(record, remote):
    record.test()
    record.edit(name="shop")
    assert record["test"]["status"] == "passed"
    record.edit(name="other")
    assert (record["test"]["status"], record.model().version) == ("untested", 1)
    for change in ({"scope": "."}, {"branch": "b"}, {"allow_network": True}, {"remote": remote.remote[:-4]}):
        record.edit(**change)
    assert record.model().version == 5
    assert record["host_fingerprint"]
    record.edit(remote="git@git.invalid:a/b")
    assert record["host_fingerprint"] is None


def test_a_bound_repo_cannot_be_deleted_by_api_page_or_database(portal, register):
    record, admin = register(), portal.pages("admin")
    binding = Binding(repo_id=record.id, delivery=Delivery.DIRECT, sources=[])
    session.add(Cluster(name="production", server="https://cluster.invalid", binding=binding))
    session.commit()
    for refused in (record.api.delete(record.path), admin.post(f"{record.page}/delete")):
        assert refused.status_code == 409
        assert "Unbind these: production" in refused.text
    with pytest.raises(IntegrityError):
        session.execute(delete(Repo))
    session.rollback()
    assert "repo.deleted" not in session.scalars(select(Event.action)).all()


def test_deleting_says_that_the_key_stays_and_removes_the_mirror(portal, record):
    mirror, admin = connection.mirror(record.model()), portal.pages("admin")
    mirror.fetch("main")
    assert "stays at the provider" in text(admin.get(f"{record.page}/delete"))
    assert "stays at the provider" in text(admin.post(f"{record.page}/delete", follow_redirects=True))
    assert record.api.get(record.path).status_code == 404
    assert list(mirror.folder.parent.iterdir()) == []


def test_without_the_licence_pages_say_why_and_the_record_stays(portal, register):
    record, admin = register(), portal.pages("admin")
    portal.configure(gitops_licensed=False)
    for path in ("/admin/repos", "/admin/repos/new", record.page, f"{record.page}/edit"):
        assert "not licensed" in text(admin.get(path))
    assert not html(admin.get(record.page)).select("main form")
    assert admin.post(f"{record.page}/delete").status_code == record.api.delete(record.path).status_code == 403
    assert record["name"] == "shop"


def test_a_name_stays_text(portal, register):
    record, admin = register(name="<i>{{ 1 }}%s", scope="<i>"), portal.pages("admin")
    for path in ("/admin/repos", record.page, f"{record.page}/edit", f"{record.page}/delete"):
        assert "<i>{{ 1 }}%s" in text(admin.get(path))
        assert not html(admin.get(path)).select("i")

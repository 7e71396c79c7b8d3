from datetime import timedelta

import pytest
from click.testing import CliRunner
from sqlalchemy import select, update

from app.accounts.models import Token
from app.cli import main
from app.platform.db import now, session
from tests.support.portal import html, text

NEW = {"username": "On-Call", "name": "<b>On call</b>", "email": "oncall@example.com", "role": "support"}


def test_an_admin_adds_a_user_who_can_log_in(portal):
    listed = portal.pages("admin").post("/admin/users/new", data=NEW | {"password": "x" * 12}, follow_redirects=True)
    assert "<b>On call</b>" in text(listed)
    assert portal.pages().log_in("on-call", "x" * 12).status_code == 303


def test_the_form_names_each_bad_field_and_keeps_what_was_typed(portal):
    typed = NEW | {"email": "nowhere", "name": "two\nlines", "password": "short"}
    page = html(portal.pages("admin").post("/admin/users/new", data=typed))
    assert [field["name"] for field in page.select("[aria-invalid]")] == ["name", "email", "password"]
    assert (page.select_one("#email")["value"], page.select_one("#password")["value"]) == ("nowhere", "")


def test_a_token_follows_its_users_role_and_stops_with_the_user(portal):
    admin, operator, browser = portal.api("admin"), portal.api("operator"), portal.pages("operator")
    path = f"/users/{portal.user('operator').id}"
    assert operator.get("/users").status_code == 403
    admin.patch(path, json={"role": "admin"})
    assert operator.get("/users").status_code == 200
    admin.patch(path, json={"disabled": True})
    assert (operator.get("/me").status_code, browser.get("/account").status_code) == (401, 303)


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(portal):
    browser, script = portal.pages("support"), portal.api("support")
    script.token = html(browser.post("/account", data={"name": "deploys", "days": "1"})).select_one("#new-token").text
    assert script.token not in browser.get("/account").text
    assert script.token not in str(session.execute(select(Token.__table__)).all())
    made = script.get("/tokens").json["items"][0]
    assert portal.api("operator").delete(f"/tokens/{made['id']}").status_code == 404
    browser.post(f"/tokens/{made['id']}/revoke")
    assert script.get("/me").status_code == 401


def test_a_token_expires(portal):
    script = portal.api("support")
    session.execute(update(Token).values(expires_at=now() - timedelta(seconds=1)))
    session.commit()
    assert script.get("/me").status_code == 401


def made_with(script, portal, **wish):
    """A client with a token that `script` made, and that token's record."""
    made, client = script.post("/tokens", json={"name": "made by a script", **wish}).json, portal.api("support")
    client.token = made["token"]
    return client, made


@pytest.mark.postgresql
def test_a_token_that_a_token_made_ends_no_later_than_its_maker(portal):
    unrelated = portal.api("support")
    parent, first = made_with(unrelated, portal, days=2)
    child, second = made_with(parent, portal, days=366)
    grandchild, third = made_with(child, portal, days=1)
    assert third["expires_at"] < second["expires_at"] == first["expires_at"]
    assert unrelated.delete(f"/tokens/{first['id']}").status_code == 204
    assert [each.get("/me").status_code for each in (unrelated, parent, child, grandchild)] == [200, 401, 401, 401]
    assert len(unrelated.get("/audit?action=token.revoked").json["items"]) == 3


def test_revoke_on_an_older_page_hits_no_newer_token_or_grant(portal):
    admin, grants = portal.pages("admin"), f"/admin/users/{portal.user('operator').id}/grants"
    portal.api("operator")
    admin.post(grants, data={"cluster": "all"})
    buttons = [html(admin.get(page)).select_one("[action$=revoke]")["action"] for page in (grants, grants[:-7])]
    assert [admin.post(button).status_code for button in buttons] == [303, 303]
    newer = portal.api("support")
    admin.post(grants, data={"cluster": "all", "privileged": "true"})
    assert [admin.post(button).status_code for button in buttons] == [404, 404]
    assert newer.get("/me").status_code == 200


def test_an_admin_cannot_lock_themselves_out(portal):
    assert portal.api("admin").patch(f"/users/{portal.user('admin').id}", json={"role": "support"}).status_code == 409


def test_the_command_creates_an_admin(portal):
    arguments = ["create-admin", "root", "--name", "Root", "--email", "root@example.com"]
    assert "at least 12" in CliRunner().invoke(main, arguments, input="short\nshort\n").output
    assert CliRunner().invoke(main, arguments, input="long enough to use\n" * 2).exit_code == 0
    assert portal.api("root").get("/me").json["role"] == "admin"

from datetime import timedelta

import pytest
from sqlalchemy import update

from app.accounts.logins import MAX_FAILURES
from app.accounts.models import Login
from app.db import now, session
from tests.support.portal import PASSWORD, text

POLL = {"HX-Request": "true", "HX-Current-URL": "http://localhost/operations/7?x=1"}


def age_logins(**moments):
    session.execute(update(Login).values({name: now() - age for name, age in moments.items()}))
    session.commit()


def test_a_wrong_password_and_an_unknown_user_read_the_same(portal):
    replies = [portal.pages().log_in(username, "not the password") for username in ("admin", "nobody")]
    assert [reply.status_code for reply in replies] == [422, 422]
    assert all("The username or password is wrong." in text(reply) for reply in replies)


def test_guessing_is_stopped_for_that_username_only(portal):
    browser = portal.pages()
    for _ in range(MAX_FAILURES):
        browser.log_in("operator", "a guess")
    assert browser.log_in("Operator").status_code == 429
    assert browser.log_in("admin").status_code == 303


@pytest.mark.parametrize(
    ("given", "followed"),
    [("/account", "/account"), ("//example.com", "/"), ("/%5Cexample.com", "/"), ("https://example.com", "/")],
)
def test_login_returns_only_to_the_portal(portal, given, followed):
    assert portal.pages().log_in("admin", path=f"/login?next={given}").location == followed


def test_a_copied_cookie_is_useless_after_logout(portal):
    browser, thief = portal.pages("admin"), portal.pages()
    thief.set_cookie("yeke", browser.get_cookie("yeke").value)
    assert thief.get("/account").status_code == 200
    browser.post("/logout")
    assert thief.get("/account").status_code == 303


@pytest.mark.parametrize("age", [{"active_at": timedelta(minutes=61)}, {"started_at": timedelta(hours=13)}])
def test_an_expired_login_leads_a_poll_to_the_login_page(portal, age):
    browser = portal.pages("admin")
    age_logins(**age)
    reply = browser.get("/account", headers=POLL)
    assert (reply.status_code, reply.headers["HX-Redirect"]) == (401, "/login?next=/operations/7?x%3D1")


@pytest.mark.parametrize(("headers", "status"), [(POLL, 303), ({}, 200)])
def test_a_click_keeps_a_login_alive_and_a_poll_does_not(portal, headers, status):
    browser = portal.pages("admin")
    age_logins(active_at=timedelta(minutes=50))
    browser.get("/account", headers=headers)
    portal.configure(session_idle_minutes=40)
    assert browser.get("/account").status_code == status


def test_a_new_password_ends_the_other_logins(portal):
    here, elsewhere = portal.pages("support"), portal.pages("support")
    here.post("/account/password", data={"current_password": PASSWORD, "password": " another long password "})
    assert [browser.get("/account").status_code for browser in (here, elsewhere)] == [200, 303]
    assert portal.pages().log_in("support", " another long password ").status_code == 303

from datetime import timedelta

import pytest
from sqlalchemy import select, update

from app.accounts import logins, throttle
from app.accounts.models import LoginAttempt, LoginSession
from app.platform.db import now, session
from tests.support.clusters import whole_database
from tests.support.commands import succeeds
from tests.support.portal import PASSWORD, text

POLL = {"HX-Request": "true", "HX-Current-URL": "http://localhost/operations/7?x=1"}


def age_logins(**moments):
    session.execute(update(LoginSession).values({name: now() - age for name, age in moments.items()}))
    session.commit()


def test_a_wrong_password_and_an_unknown_user_read_the_same(portal):
    replies = [portal.pages().log_in(username, "not the password") for username in ("admin", "nobody")]
    assert [reply.status_code for reply in replies] == [422, 422]
    assert all("The username or password is wrong." in text(reply) for reply in replies)


@pytest.fixture
def browser_at(portal, monkeypatch):
    """Opens a new browser at an address. The limits are lowered, since each guess costs a slow hash."""
    monkeypatch.setattr(throttle, "MAX_FAILURES", 2)
    monkeypatch.setattr(throttle, "MAX_FAILURES_IN_ALL", 4)

    def open_browser(address="192.0.2.1"):
        browser = portal.pages()
        browser.environ_base["REMOTE_ADDR"] = address
        return browser

    return open_browser


def guess(browser, username="operator", times=3):
    return [browser.log_in(username, "a guess").status_code for _ in range(times)]


@pytest.mark.parametrize("username", ["operator", "nobody"])
def test_guessing_is_stopped_for_that_username_for_five_minutes(browser_at, username):
    browser = browser_at()
    assert guess(browser, username) == [422, 422, 429]
    assert browser.log_in(username.title()).status_code == 429
    assert browser_at().log_in("admin").status_code == 303
    session.execute(update(LoginAttempt).values(at=now() - throttle.WINDOW))
    session.commit()
    assert guess(browser, username, 1) == [422]
    logins.forget_old()
    assert len(session.scalars(select(LoginAttempt)).all()) == 1


def test_a_guesser_holds_up_neither_another_address_nor_the_users_own_browser(browser_at):
    own = browser_at()
    own.log_in("operator")
    own.post("/logout")
    assert guess(browser_at())[-1] == 429
    assert browser_at("192.0.2.2").log_in("operator").status_code == 303
    assert own.log_in("operator").status_code == 303
    assert guess(own) == [422, 422, 429]


def test_a_browser_that_knows_one_account_gets_no_more_guesses_at_another(browser_at):
    browser = browser_at()
    browser.log_in("support")
    guess(browser_at())
    assert guess(browser, times=1) == [429]


def test_many_addresses_get_one_guess_each_and_an_ipv6_network_counts_as_one(browser_at):
    assert [guess(browser_at(f"2001:db8::{n}"), times=1) for n in (1, 2, 3)] == [[422], [422], [429]]
    guess(browser_at())
    assert guess(browser_at("192.0.2.2"), times=2) == [422, 429]
    assert browser_at("192.0.2.3").log_in("operator").status_code == 303


def test_create_admin_lifts_the_limit(browser_at):
    assert guess(browser_at(), "admin")[-1] == 429
    succeeds("create-admin", "Admin", "--name=Admin", "--email=admin@example.com", "--password=a new long password")
    assert browser_at().log_in("admin", "a new long password").status_code == 303


def test_a_failed_login_names_a_user_but_keeps_no_other_text(portal):
    for username in ("Operator", "hunter2-in-the-wrong-field"):
        portal.pages().log_in(username, "a guess")
    events = portal.api("support").get("/audit?action=login.failed").json["items"]
    assert [event["subject"] for event in events] == ["(unknown user)", "operator"]
    assert "hunter2" not in whole_database()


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

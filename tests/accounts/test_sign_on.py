"""Against a real provider: Gitea over HTTPS, with a private CA."""

import os
import secrets
from unittest.mock import patch
from urllib.parse import parse_qs, urlsplit

import pytest
from pydantic import SecretStr

from app.server import trust
from tests.support.identity import CALLBACK, Person, register_client
from tests.support.portal import PASSWORD, html, text
from tests.support.sandbox import ThriftyGitea


@pytest.fixture(scope="module")
def provider(tmp_path_factory):
    with ThriftyGitea(tmp_path_factory.mktemp("provider"), https=True) as gitea:
        yield gitea


@pytest.fixture(autouse=True)
def _configured(portal, provider):
    client_id, secret = register_client(provider)
    portal.configure(public_url="http://localhost", oidc_issuer=provider.url, ca_file=provider.ca_file)
    portal.configure(oidc_client_id=client_id, oidc_client_secret=SecretStr(secret))
    portal.configure(oidc_admin_groups="leads", oidc_operator_groups="other, on-call", oidc_support_groups="desk")
    with patch.dict(os.environ):
        trust.set_up()
        yield


@pytest.fixture(scope="module")
def on_call(provider):
    return Person(provider, "night-shift", full_name="Gece Vardiyası <b>").join("on-call")


@pytest.fixture(scope="module")
def namesake(provider):
    return Person(provider, "operator", email="operator@example.com").join("desk")


@pytest.fixture
def newcomer(provider):
    return Person(provider, f"user-{secrets.token_hex(3)}")


def sign_on(browser, person, start="/login/oidc", **options):
    return browser.get(person.answer(browser.get(start).location, **options))


def trail(portal, action):
    return [event for event in portal.api("admin").get("/audit").json["items"] if event["action"] == action]


def test_a_member_of_a_mapped_group_arrives_where_they_were_going(portal, on_call):
    browser = portal.pages()
    start = html(browser.get("/login?next=/account")).find("a", string="Sign on with SSO")["href"]
    assert sign_on(browser, on_call, start).location == "/account"
    account = text(browser.get("/account"))
    assert "night-shift Role Operator" in account
    assert "Gece Vardiyası <b> <night-shift@example.org>" in account


def test_a_client_without_a_secret_signs_on_by_pkce_alone(portal, provider, on_call):
    portal.configure(oidc_client_id=register_client(provider, confidential=False)[0], oidc_client_secret=SecretStr(""))
    browser = portal.pages()
    there = browser.get("/login/oidc").location
    asked = parse_qs(urlsplit(there).query)
    assert (asked["code_challenge_method"], asked["redirect_uri"]) == (["S256"], [CALLBACK])
    assert browser.get(on_call.answer(there)).location == "/"


def test_the_role_follows_the_groups_and_access_ends_with_the_last_one(portal, newcomer):
    first = portal.pages()
    sign_on(first, newcomer.join("desk").join("leads"))
    script = portal.api(newcomer.username)
    assert script.get("/me").json["role"] == "admin"

    newcomer.leave("leads")
    sign_on(portal.pages(), newcomer)
    assert script.get("/me").json["role"] == "support"
    assert [event["details"] for event in trail(portal, "user.role_changed")] == [{"old": "admin", "new": "support"}]

    newcomer.leave("desk")
    assert "None of your groups has access" in text(sign_on(portal.pages(), newcomer))
    assert (script.get("/me").status_code, first.get("/account").status_code) == (401, 303)


def test_without_a_mapped_group_there_is_no_account_and_the_trail_shows_the_groups(portal, newcomer):
    browser = portal.pages()
    assert "None of your groups has access" in text(sign_on(browser, newcomer.join("sales")))
    assert (browser.get("/account").status_code, portal.user(newcomer.username)) == (303, None)
    assert "sales" in trail(portal, "login.refused")[0]["details"]["groups"]


def test_a_namesake_of_a_local_user_gets_an_account_of_their_own(portal, namesake):
    for browser in (portal.pages(), portal.pages()):
        sign_on(browser, namesake)
        assert "Username operator@127.0.0.1 Role Support" in text(browser.get("/account"))
    assert "Username operator Role Operator" in text(portal.pages("operator").get("/account"))


def test_an_admin_can_disable_a_providers_user_but_give_them_no_password_or_role(portal, on_call):
    sign_on(portal.pages(), on_call)
    admin, user_id = portal.api("admin"), portal.user("night-shift").id
    for change in ({"password": PASSWORD}, {"role": "admin"}):
        assert admin.patch(f"/users/{user_id}", json=change).status_code == 409
    assert portal.pages().log_in("night-shift").status_code == 422
    assert portal.pages("admin").post(f"/admin/users/{user_id}", data={"disabled": "true"}).status_code == 303
    assert "Your account is disabled" in text(sign_on(portal.pages(), on_call))


def test_an_answer_counts_only_in_the_browser_that_asked(portal, on_call):
    asking, other = portal.pages(), portal.pages()
    answer = on_call.answer(asking.get("/login/oidc").location)
    assert "Start again at http://localhost." in text(other.get(answer))
    assert other.get("/account").status_code == 303


def test_a_declined_consent_is_told(portal, on_call):
    assert "declined the sign-on" in text(sign_on(portal.pages(), on_call, granted="false"))


def test_a_wrong_client_secret_is_told(portal, on_call):
    portal.configure(oidc_client_secret=SecretStr("not the secret"))
    assert "check the sign-on settings" in text(sign_on(portal.pages(), on_call))


def test_a_certificate_of_an_unknown_ca_is_refused(portal):
    del os.environ["REQUESTS_CA_BUNDLE"]
    assert "does not trust the identity provider's certificate" in text(portal.pages().get("/login/oidc"))


def test_a_provider_that_is_down_leaves_the_local_login_working(portal, provider):
    browser = portal.pages()
    with provider.stopped():
        page = browser.get("/login/oidc?next=/account")
        assert "The identity provider does not answer" in text(page)
        form = html(page).select_one("details[open] form")
        assert browser.log_in("admin", path=form["action"]).location == "/account"


def test_claims_about_another_user_than_the_token_names_give_no_access(portal, newcomer):
    browser = portal.pages()
    with patch("app.accounts.provider.FlaskOAuth2App.userinfo", return_value={"sub": "another", "groups": ["leads"]}):
        assert "The sign-on failed" in text(sign_on(browser, newcomer))
    assert browser.get("/account").status_code == 303

"""Sweeps every route for who may use it."""

import re

import pytest

from app.web.access import rule_of

FOR_MACHINES = {"monitoring.health", "monitoring.readiness", "monitoring.metrics", "openapi_api.show_document"}
FOR_ANYONE = {"static", *FOR_MACHINES, "accounts.login", "accounts.sign_on", "accounts.signed_on"}
# These change nothing but the user's own account.
OWN_ACCOUNT = {
    "accounts.logout",
    "accounts.show",
    "accounts.password",
    "accounts.language",
    "accounts_api.update_me",
    "accounts.revoke_token",
    "accounts_api.create_token",
    "accounts_api.revoke_token",
    "accounts_api.revoke_own_token",
    "terminal.log_in",
}
ADMINISTRATION = re.compile(r"/admin/|/api/v1/(repos|users|group-grants|destinations)")
OPERATORS_WRITE = re.compile(r"(changes|operations|overrides|drift|hand_changes)(_api)?\.")


def requests(portal):
    for rule in portal.app.url_map.iter_rules():
        path = re.sub(r"<[^>]+>", "1", rule.rule)
        for method in sorted(rule.methods - {"HEAD", "OPTIONS"}):
            if rule.endpoint not in FOR_ANYONE:
                yield rule.endpoint, method, path


def send(clients, method, path):
    api, pages = clients
    if path.startswith("/api/"):
        return api.open(path.removeprefix("/api/v1"), method=method)
    return pages.open(path, method=method)


def test_every_route_has_an_access_rule(portal):
    with portal.app.app_context():
        rules = {endpoint: rule_of(endpoint) for endpoint in portal.app.view_functions}
    assert [endpoint for endpoint, rule in rules.items() if rule is None] == []
    assert {endpoint for endpoint, rule in rules.items() if rule == "anyone"} == FOR_ANYONE


def test_a_stranger_gets_nothing(portal):
    stranger = portal.pages()
    for endpoint, method, path in requests(portal):
        response = stranger.open(path, method=method)
        if path.startswith("/api/"):
            assert (response.status_code, response.mimetype) == (401, "application/problem+json"), endpoint
        else:
            assert response.location.startswith("/login"), endpoint


@pytest.mark.parametrize("role", ["operator", "support"])
def test_only_admins_open_administration(portal, role):
    clients = portal.api(role), portal.pages(role)
    closed = [request for request in requests(portal) if ADMINISTRATION.match(request[2])]
    assert closed
    for endpoint, method, path in closed:
        assert send(clients, method, path).status_code == 403, endpoint


@pytest.mark.parametrize("role", ["operator", "support"])
def test_support_changes_nothing_and_operators_only_operate(portal, role):
    clients = portal.api(role), portal.pages(role)
    for endpoint, method, path in requests(portal):
        allowed = endpoint in OWN_ACCOUNT or (role == "operator" and OPERATORS_WRITE.match(endpoint))
        if method != "GET" and not allowed:
            assert send(clients, method, path).status_code == 403, endpoint


def test_every_page_that_writes_needs_the_csrf_token(portal):
    admin = portal.pages("admin")
    del admin.environ_base["HTTP_X_CSRFTOKEN"]
    for endpoint, method, path in requests(portal):
        if method != "GET" and not path.startswith("/api/"):
            assert admin.open(path, method=method).status_code == 400, endpoint


def test_a_cookie_does_not_open_the_api_nor_a_token_a_page(portal):
    assert portal.pages("admin").get("/api/v1/me").status_code == 401
    bearer = {"Authorization": f"Bearer {portal.api('admin').token}"}
    assert portal.pages().get("/account", headers=bearer).status_code == 303

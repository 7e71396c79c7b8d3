"""schemathesis makes requests from the OpenAPI document, valid and not. None may end in a 5xx."""

import collections
import socket
from urllib.parse import urlsplit

import pytest
from hypothesis import HealthCheck, Phase, given, settings, strategies

from app.platform import db

METHODS = ["get", "post", "patch", "put", "delete"]  # in this order, so that there is still something to change


@pytest.fixture
def confined(kube_server, redis_url, monkeypatch):
    """A made-up remote or kubeconfig must lead nowhere. No job runs, so git is never started."""
    own = {("127.0.0.1", urlsplit(kube_server.url).port), urlsplit(redis_url).path}
    connect, look_up = socket.socket.connect, socket.getaddrinfo

    def refuse():
        raise ConnectionRefusedError(111, "Connection refused")

    monkeypatch.setattr(socket.socket, "connect", lambda self, to: connect(self, to) if to in own else refuse())
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *a, **k: look_up(host, *a, **k) if host == "127.0.0.1" else refuse()
    )


def aim_at_what_exists(case, shop):
    """Made-up ids and names would hardly ever get past "not found"."""
    case.path_parameters = dict.fromkeys(case.path_parameters or {}, 1)
    if isinstance(case.body, dict):
        case.body |= {name: 1 for name in ("cluster", "repo") if name in case.body}
        for change in case.body["changes"] if isinstance(case.body.get("changes"), list) else ():
            if isinstance(change, dict) and "kind" in change:
                change |= shop.target("Deployment", "web")


def fuzz(shop, examples):
    import schemathesis

    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", shop.portal.app)
    routes = [found.ok() for found in schema.get_all_operations()]
    statuses = collections.Counter()
    for route in sorted(routes, key=lambda route: METHODS.index(route.method.lower())):
        modes = schemathesis.GenerationMode if route.body or route.query else [schemathesis.GenerationMode.POSITIVE]
        cases = strategies.one_of([route.as_strategy(generation_mode=mode) for mode in modes])

        @settings(
            max_examples=examples if route.body or route.query else 2,
            derandomize=True,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(cases, strategies.sampled_from([True, True, False]))
        def send(case, aimed):
            if aimed:
                aim_at_what_exists(case, shop)
            token = shop.portal.api("admin").token  # a new one, since a request may revoke it
            db.session.remove()
            reply = case.call(headers={"Authorization": f"Bearer {token}"})
            statuses[reply.status_code] += 1
            assert reply.status_code < 500, reply.text

        send()
    assert statuses[200] > len(routes) / 4
    return f"{len(routes)} routes, {statuses.total()} requests, {dict(sorted(statuses.items()))}"


@pytest.fixture
def shop_with_a_plan(bound_to_nowhere, confined):
    assert bound_to_nowhere.plan(bound_to_nowhere.scale(3), reflect=False)["status"] == "planned"
    return bound_to_nowhere


@pytest.mark.only_on("sqlite")
@pytest.mark.long
def test_a_few_requests_to_each_route_end_in_no_server_error(shop_with_a_plan):
    fuzz(shop_with_a_plan, examples=5)


@pytest.mark.long
def test_many_requests_to_each_route_end_in_no_server_error(shop_with_a_plan, database):
    print(f"FIGURE {database}: {fuzz(shop_with_a_plan, examples=200)}")

"""The rules for paths and forwarded headers. tests/deploy tries them behind nginx."""

from ipaddress import ip_network

import pytest
from flask import Flask, request

from app.web import proxy


@pytest.fixture
def seen(portal):
    portal.configure(public_url="https://tools.example.com/yeke", trusted_proxies=[ip_network("10.0.0.0/24")])
    app = Flask(__name__)
    app.before_request(lambda: [request.remote_addr, request.url_root, request.path])
    proxy.set_up(app)

    def ask(path="/", peer="10.0.0.1", chain="192.0.2.7"):
        headers = {"X-Forwarded-For": chain, "X-Forwarded-Proto": "https", "X-Forwarded-Host": "tools.example.com"}
        return app.test_client().get(path, headers=headers, environ_base={"REMOTE_ADDR": peer}).json

    return ask


@pytest.mark.parametrize(
    ("peer", "chain", "client"),
    [
        ("10.0.0.1", "192.0.2.7", "192.0.2.7"),
        ("::ffff:10.0.0.1", "192.0.2.7", "192.0.2.7"),
        ("10.0.0.1", "192.0.2.7, 10.0.0.2", "192.0.2.7"),
        ("10.0.0.1", "198.51.100.1, 192.0.2.7", "192.0.2.7"),
        ("10.0.0.1", "10.0.0.9", "10.0.0.9"),
        ("10.0.0.1", "", "10.0.0.1"),
    ],
)
def test_the_client_is_the_first_address_behind_the_trusted_proxies(seen, peer, chain, client):
    assert seen(peer=peer, chain=chain) == [client, "https://tools.example.com/yeke/", "/"]


def test_headers_from_anyone_else_are_ignored(seen):
    assert seen(peer="10.0.1.1") == ["10.0.1.1", "http://localhost/yeke/", "/"]


@pytest.mark.parametrize(
    ("path", "inner"), [("/yeke/login", "/login"), ("/login", "/login"), ("/yeke", "/"), ("/yekes", "/yekes")]
)
def test_the_sub_path_may_arrive_or_have_been_cut_off(seen, path, inner):
    assert seen(path)[2] == inner

"""A user with more groups than Entra ID puts into a token, against a stand-in for Entra ID and Microsoft Graph."""

import json
import time
from urllib.parse import parse_qs, urlsplit

import pytest
from joserfc import jwt
from joserfc.jwk import RSAKey

from tests.support.endpoint import endpoint
from tests.support.portal import text

KEY = RSAKey.generate_key(2048, auto_kid=True)
OPS = "5a1f6b0e-6f4e-4c0b-9d57-1f0c3c9a7e21"
OVERAGE = {"_claim_names": {"groups": "src1"}, "_claim_sources": {"src1": {"endpoint": "https://unused.invalid"}}}


class Entra:
    url = nonce = ""
    groups = (200, {"value": [*map(str, range(250)), OPS]})

    def respond(self, request):
        now = int(time.time())
        claims = {"iss": self.url, "sub": "17", "aud": "yeke", "iat": now, "exp": now + 600, "nonce": self.nonce}
        id_token = jwt.encode({"alg": "RS256", "kid": KEY.kid}, claims | OVERAGE | {"preferred_username": "ada"}, KEY)
        paths = {"authorization_endpoint": "/a", "token_endpoint": "/token", "jwks_uri": "/keys"}
        paths |= {"issuer": "", "userinfo_endpoint": "/oidc/userinfo"}
        status, body = {
            "GET /.well-known/openid-configuration": (200, {name: self.url + path for name, path in paths.items()}),
            "GET /keys": (200, {"keys": [KEY.as_dict(private=False)]}),
            "POST /token": (200, {"access_token": "for-graph", "token_type": "Bearer", "id_token": id_token}),
            "GET /oidc/userinfo": (200, {"sub": "17"}),
            "POST /v1.0/me/getMemberGroups": self.groups,
        }[f"{request.method} {request.path}"]
        return status, json.dumps(body)

    def sign_on(self, browser):
        asked = parse_qs(urlsplit(browser.get("/login/oidc").location).query)
        self.nonce = asked["nonce"][0]
        return browser.get(f"/login/oidc/callback?code=c&state={asked['state'][0]}")


@pytest.fixture
def entra(portal):
    entra = Entra()
    with endpoint(entra.respond) as server:
        entra.url, entra.requests = server.url, server.requests
        portal.configure(oidc_issuer=server.url, oidc_client_id="yeke", oidc_operator_groups=OPS)
        yield entra


def test_the_groups_come_from_graph_and_nothing_is_revoked_when_it_refuses(portal, entra):
    browser = portal.pages()
    assert entra.sign_on(browser).location == "/"
    assert entra.requests[-1].headers["Authorization"] == "Bearer for-graph"
    script = portal.api("ada")

    entra.groups = (403, {"error": {"code": "Authorization_RequestDenied"}})
    assert "You are in too many groups" in text(entra.sign_on(portal.pages()))
    assert (script.get("/me").json["role"], browser.get("/account").status_code) == ("operator", 200)

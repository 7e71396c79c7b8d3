"""The exchange with the identity provider: OpenID Connect's code flow, with PKCE."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import urljoin

import requests
import structlog
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import MismatchingStateError
from authlib.integrations.flask_client import FlaskIntegration, FlaskOAuth2App
from flask_babel import gettext as _
from joserfc.errors import JoseError

from app.messages import N_
from app.platform.errors import Conflict, Unavailable
from app.platform.settings import settings

TIMEOUT_SECONDS = 5

log = structlog.get_logger()


def begin(callback: str) -> str:
    """Start a sign-on, and return where to send the browser. Its cookie keeps what `finish` will check."""
    with _worded():
        return str(_client().authorize_redirect(callback).location)


def finish() -> dict[str, Any]:
    """Return the claims about the user whom the provider sent back in this request."""
    with _worded():
        client = _client()
        token = client.authorize_access_token()
        if not token.get("userinfo"):
            raise ValueError("no ID token")
        # Some providers keep groups or names out of the ID token.
        more = client.userinfo(token=token) if "userinfo_endpoint" in client.server_metadata else {}
        if more and str(more.get("sub")) != str(token["userinfo"].get("sub")):
            raise ValueError("the provider told of another user than the ID token names")
        claims = {**more, **token["userinfo"]}
        if has_too_many_groups(claims) and more:
            claims[settings().oidc_groups_claim] = _groups_from_graph(client, token)
        return claims


def has_too_many_groups(claims: Mapping[str, Any]) -> bool:
    """Whether Entra ID left the groups out of the token, as it does for a user with more than 200."""
    name = settings().oidc_groups_claim
    return name in (claims.get("_claim_names") or ()) or (name == "groups" and bool(claims.get("hasgroups")))


def _groups_from_graph(client: FlaskOAuth2App, token: dict[str, Any]) -> list[str]:
    """Return the ids of the user's groups, or none if Microsoft Graph does not give them.

    Graph also serves the userinfo endpoint, so the access token goes to no new host. The address that the token
    names for the groups is not followed, since it can be that of an older API, which takes another token.
    """
    url = urljoin(client.server_metadata["userinfo_endpoint"], "/v1.0/me/getMemberGroups")
    try:
        reply = client.post(url, token=token, json={"securityEnabledOnly": False}, allow_redirects=False)
        if reply.status_code != 200:
            raise ValueError(f"HTTP {reply.status_code}: {reply.text[:300]}")
        return list(reply.json()["value"])
    except (OSError, ValueError, LookupError, TypeError) as error:
        log.warning("groups not read", url=url, cause=str(error))
        return []


def _client() -> FlaskOAuth2App:
    """Return a client for the identity provider.

    It is made anew each time, so that a provider's outage or new keys are noticed at once.
    """
    given = settings()
    return FlaskOAuth2App(
        FlaskIntegration("provider"),
        client_id=given.oidc_client_id,
        client_secret=given.oidc_client_secret.get_secret_value() or None,
        server_metadata_url=f"{given.oidc_issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": given.oidc_scopes, "code_challenge_method": "S256", "default_timeout": TIMEOUT_SECONDS},
    )


@contextmanager
def _worded() -> Iterator[None]:
    try:
        yield
    except MismatchingStateError:
        again = _("This sign-on is too old, or began elsewhere. Start again at %(url)s.", url=settings().public_url)
        raise Conflict(again) from None
    except (AuthlibBaseError, JoseError, OSError, ValueError, RuntimeError) as error:
        log.warning("sign-on failed", cause=str(error))
        raise Unavailable(_(_sentence(error))) from None


def _sentence(error: Exception) -> str:
    if isinstance(error, requests.exceptions.SSLError):
        return N_("Yeke does not trust the identity provider's certificate. An admin can name its CA in the settings.")
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return N_("The identity provider does not answer. Try again later, or use a local account.")
    if getattr(error, "error", "") == "access_denied":
        return N_("The identity provider declined the sign-on. Try again, or ask its admin for access to Yeke.")
    return N_("The sign-on failed. Ask an admin to check the sign-on settings; Yeke's log has the cause.")

"""The shapes that other providers' claims take, and settings that cannot work."""

from datetime import timedelta

import pytest
from pydantic import ValidationError
from sqlalchemy import update

from app.accounts.models import User
from app.accounts.sign_on import admit
from app.clusters import grants
from app.clusters.models import Cluster
from app.platform.db import now, session
from app.platform.errors import Conflict
from app.platform.settings import Settings
from tests.support.portal import text

ISSUER = "https://id.example.com"
CLAIMS = {"iss": ISSUER, "sub": "17", "preferred_username": "On-Call", "groups": ["ops"]}


@pytest.fixture(autouse=True)
def _configured(portal):
    portal.configure(oidc_issuer=ISSUER, oidc_operator_groups="ops")


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        ("roles", {"roles": "ops"}),
        ("realm_access.roles", {"realm_access": {"roles": ["ops", 3, {}]}}),
        ("https://example.com/groups", {"https://example.com/groups": ["ops"]}),
    ],
)
def test_groups_are_read_from_the_named_claim(portal, claim, given):
    portal.configure(oidc_groups_claim=claim)
    assert admit(CLAIMS | {"groups": []} | given, "127.0.0.1").role == "operator"


@pytest.mark.parametrize("groups", [None, [], [""], "", ["OPS"], ["ops-eu"], {"ops": True}])
def test_only_a_groups_exact_name_gives_access(groups):
    with pytest.raises(Conflict, match="None of your groups"):
        admit(CLAIMS | {"groups": groups}, "127.0.0.1")


def test_a_user_without_a_usable_name_or_email_can_still_author_commits():
    user = admit(CLAIMS | {"name": "two\nlines"}, "127.0.0.1")
    assert (user.username, user.name, user.email) == ("on-call", "on-call", "on-call@id.example.com")


@pytest.mark.parametrize("username", [None, "", "system:admin", 7])
def test_an_unusable_username_is_refused(username):
    with pytest.raises(Conflict, match="no username"):
        admit(CLAIMS | {"preferred_username": username}, "127.0.0.1")


def test_a_renamed_user_keeps_their_account_and_the_old_names_next_owner_does_not_get_it():
    first = admit(CLAIMS, "127.0.0.1")
    assert admit(CLAIMS | {"preferred_username": "renamed"}, "127.0.0.1").id == first.id
    assert admit(CLAIMS | {"sub": "18"}, "127.0.0.1").username == "on-call@id.example.com"


def test_tokens_pause_until_the_provider_has_admitted_their_user_again(portal):
    admit(CLAIMS, "127.0.0.1")
    script, local = portal.api("on-call"), portal.api("operator")
    assert script.get("/me").status_code == 200
    session.execute(update(User).values(signed_on_at=now() - timedelta(days=7)))
    session.commit()
    assert (script.get("/me").status_code, local.get("/me").status_code) == (401, 200)
    admit(CLAIMS, "127.0.0.1")
    assert script.get("/me").status_code == 200


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"oidc_client_id": ""}, "YEKE_OIDC_CLIENT_ID"),
        ({"oidc_admin_groups": ""}, "YEKE_OIDC_ADMIN_GROUPS"),
        ({"oidc_admin_groups": "[]"}, "YEKE_OIDC_ADMIN_GROUPS"),
        ({"oidc_support_groups": '["CN=a,DC=b", desk]'}, "must be JSON"),
        ({"oidc_issuer": "id.example.com"}, "oidc_issuer"),
        ({"oidc_scopes": "profile"}, "oidc_scopes"),
    ],
)
def test_settings_with_which_nobody_could_sign_on_are_refused(given, named):
    with pytest.raises(ValidationError, match=named):
        Settings(**{"oidc_issuer": ISSUER, "oidc_client_id": "yeke", "oidc_admin_groups": "leads"} | given)


def test_without_a_provider_there_is_no_sign_on(portal):
    portal.configure(oidc_issuer="")
    assert "Sign on" not in portal.pages().get("/login").text
    assert [portal.pages().get(path).status_code for path in ("/login/oidc", "/login/oidc/callback")] == [404, 404]


@pytest.mark.parametrize(
    ("setting", "group"),
    [('["CN=ops,DC=example", "desk"]', "CN=ops,DC=example"), ("[Team] Ops, desk", "[Team] Ops")],
)
def test_a_groups_name_may_hold_commas_and_brackets(portal, setting, group):
    portal.configure(oidc_operator_groups=Settings(oidc_operator_groups=setting).oidc_operator_groups)
    assert admit(CLAIMS | {"groups": [group]}, "127.0.0.1").role == "operator"
    with pytest.raises(Conflict, match="None of your groups"):
        admit(CLAIMS | {"groups": ["CN=ops"]}, "127.0.0.1")


def test_a_group_gives_its_grants_for_as_long_as_the_user_is_in_it(portal):
    admin, cluster = portal.api("admin"), Cluster(name="production", server="https://cluster.invalid")
    session.add(cluster)
    session.commit()
    cluster_id, group = cluster.id, "CN=shop,DC=example"

    def namespaces(*groups):
        user = admit(CLAIMS | {"groups": ["ops", *groups]}, "127.0.0.1")
        return grants.namespaces(user, session.get(Cluster, cluster_id))

    grant = admin.post("/group-grants", json={"group": group, "cluster": cluster_id, "namespaces": ["shop"]}).json
    assert [namespaces(), namespaces(group), namespaces("shop"), namespaces(group)] == [[], ["shop"], [], ["shop"]]
    assert grants.of_user(portal.user("operator")) == []
    own = f"/users/{portal.user('on-call').id}/grants"
    assert admin.get(own).json["items"] == admin.get("/group-grants").json["items"] == [grant]
    assert admin.delete(f"{own}/{grant['id']}").status_code == 404
    trail = admin.get("/audit").json["items"]
    latest = next(event["details"] for event in trail if event["action"] == "user.groups_changed")
    assert (latest["joined"], latest["left"]) == ([group], ["shop"])

    pages, page = portal.pages("admin"), "/admin/users/group-grants"
    assert pages.post(f"{page}/{grant['id']}/revoke").status_code == 303
    assert namespaces(group) == []
    assert pages.post(page, data={"group": " ", "cluster": "all"}).status_code == 422
    assert pages.post(page, data={"group": "ops", "cluster": "all"}).status_code == 303
    assert namespaces() is None
    assert "ops All clusters" in text(pages.get(f"/admin{own}"))

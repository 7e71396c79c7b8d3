"""Nothing from outside an operator's grant shows. Here that is everything with "payroll" or "4711" in it."""

import re

import pytest
from pydantic import SecretStr
from sqlalchemy import select

from app.drift.wording import WORDING
from app.engine import wording as engine
from app.grants import disclosure
from app.grants.viewers import Viewer
from app.messages import message
from app.platform import db
from app.platform.outbox import Notice
from tests.support.clusters import add_cluster, add_repo, config_map, created, grant
from tests.support.portal import text
from tests.support.shop import state

FOREIGN = re.compile(r"payroll|rate-4711")
TEMPLATE = """\
{{- range .Values.teams }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: {{ .namespace }}}
data:
  colour: {{ .colour }}
{{- end }}
"""
BROKEN = {
    "apps/payroll/Chart.yaml": "apiVersion: v2\nname: payroll\nversion: 1.0.0\n",
    "apps/payroll/templates/all.yaml": '{{ fail "rate-4711 is not allowed" }}',
    "apps/other/payroll.yaml": "kind: [rate-4711\n",
}


def files(namespace):
    teams = f"[{{namespace: payroll, colour: rate-4711}}, {{namespace: {namespace}, colour: blue}}]"
    return {
        "apps/teams/Chart.yaml": "apiVersion: v2\nname: teams\nversion: 1.0.0\n",
        "apps/teams/values.yaml": f"payrollRate: rate-4711\nteams: {teams}  # payroll comes first\n",
        "apps/teams/templates/settings.yaml": TEMPLATE,
    }


@pytest.fixture
def shared(shop, gitea):
    """The shop, in a repo that it shares with another namespace. The operator has only the shop's."""
    shop.repo = gitea.create_repo(files(shop.namespace) | BROKEN)
    shop.repo_id = add_repo(shop.portal, shop.repo)
    payroll = {"path": "apps/payroll", "namespace": "payroll", "extra_values": {"payroll": 1}}
    shop.bind(namespaces=[shop.namespace, "payroll"], sources=[payroll])
    narrow(shop)
    return shop


def narrow(shop):
    shop.admin.delete(f"/users/{shop.portal.user('operator').id}/grants/{shop.grant}")
    shop.grant = grant(shop.portal, shop.cluster, namespaces=[shop.namespace])


def showing_foreign(shop, username, *operations):
    """The addresses at which this user reads something from outside the shop's namespace."""
    cluster, pages, api = f"/clusters/{shop.cluster}", shop.portal.pages(username), shop.portal.api(username)
    both = ["/clusters", "/operations", f"{cluster}/drift", "/audit", "/audit/export", "/audit/export?format=jsonl"]
    both += [f"/operations/{operation['id']}" for operation in operations]
    replies = {path: pages.get(path, buffered=True) for path in ("/", f"{cluster}/drift/progress", *both)}
    replies |= {f"api{path}": api.get(path, buffered=True) for path in (cluster, f"{cluster}/binding", *both)}
    assert {reply.status_code for reply in replies.values()} == {200}
    return {path for path, reply in replies.items() if FOREIGN.search(reply.text)}


def test_cards_drift_bindings_and_notices_keep_to_the_grant(shared):
    shared.portal.configure(webhook_url=SecretStr("http://127.0.0.1:1/"))
    written = shared.plan(shared.colour("red"))
    unsearched = shared.plan(shared.scale(3))
    shared.api.post(f"/clusters/{shared.cluster}/drift")
    shared.portal.work()
    shared.approve(unsearched)
    assert [state(written), state(shared.get(unsearched))] == [("reflected", None), ("write_failed", "render_failed")]

    cards = [f"{prefix}/operations/{each['id']}" for prefix in ("", "api") for each in (written, unsearched)]
    drift = f"/clusters/{shared.cluster}/drift"
    assert showing_foreign(shared, "support", written, unsearched) >= {*cards, drift, f"api{drift}", "/clusters"}
    assert showing_foreign(shared, "operator", written, unsearched) == set()
    notices = str(db.session.scalars(select(Notice.data).filter_by(event="operation.not_in_repo")).all())
    assert ("could not be searched" in notices, FOREIGN.search(notices)) == (True, None)

    pages = shared.portal.pages("operator")
    card = text(pages.get(f"/operations/{written['id']}"))
    assert all(part in card for part in ("apps/teams/values.yaml", "colour: blue}]", "colour: red}]"))
    assert "Could not read everything" in text(pages.get(drift))
    assert shared.api.get(drift).json["compared"] is None


@pytest.mark.long
def test_all_namespaces_of_one_cluster_do_not_open_a_repo_that_another_cluster_shares(shop, gitea):
    shop.repo_id = add_repo(shop.portal, gitea.create_repo(files(shop.namespace)))
    shop.bind()
    alone = shop.plan(shop.colour("red"))
    assert f"/operations/{alone['id']}" in showing_foreign(shop, "operator", alone)
    other = add_cluster(shop.portal, shop.kube.kubeconfig, "payroll")
    created(shop.admin.put(f"/clusters/{other}/binding", json={"repo": shop.repo_id}))
    beside = shop.plan(shop.colour("red"))
    assert "The cluster payroll reads" in str(beside)
    assert showing_foreign(shop, "operator", alone, beside) == set()


def test_the_trail_keeps_to_the_present_grant(bound_to_nowhere):
    shop = bound_to_nowhere
    foreign = {"verb": "create", "object": config_map("payroll", "default")}
    shop.plan(foreign)  # while the operator had all namespaces
    mixed = shop.plan(shop.scale(3), foreign, reflect=False)
    shop.api.delete(f"/operations/{mixed['id']}/changes/{mixed['changes'][1]['id']}")
    assert len(shop.api.get("/audit?text=payroll").json["items"]) == 2
    narrow(shop)
    assert showing_foreign(shop, "operator", mixed) == set()
    assert shop.api.get("/audit?text=payroll").json["items"] == []
    events = shop.api.get("/audit?action=operation").json["items"]
    assert [(event["action"], bool(event["details"])) for event in events] == [
        ("operation.replanned", True),
        ("operation.planned", False),
    ]
    assert shop.api.get("/audit?action=login").json["items"]


def said(key, wording=WORDING, **params):
    return Viewer(["shop"]).redact(message(key, **params), wording).say(wording)


def test_a_key_that_nobody_has_listed_shows_only_objects_within_the_grant():
    wording = WORDING | {"anchor.new": "%(object)s in %(file)s has %(value)s."}
    hint = WORDING["outside_grant"]
    assert said("anchor.new", wording, object="Job shop/a", file="f", value=9) == f"Job shop/a in […] has […]. {hint}"
    for outside in ("Job payroll/a", "Namespace shop"):
        assert said("anchor.new", wording, object=outside, file="f", value=9) == f"[…] in […] has […]. {hint}"


@pytest.mark.parametrize(
    ("key", "own", "foreign"),
    [
        ("side_effect.checksum", {"object": "Job shop/a"}, {"object": "Job other/a"}),
        ("dangling_reference", {"target": "Service web"}, {"target": "Service shop/web"}),
        ("anchor", {}, {"key": "anchor/unreadable_file.missing"}),
    ],
)
def test_a_listed_parameter_is_hidden_where_the_message_is_about_something_else(key, own, foreign):
    params = dict.fromkeys(("file", "referrer", "key"), "listed")
    for about, is_shown in ((own, True), (foreign, False)):
        whole = message(about.get("key", key), **params | about)
        assert ("listed" in Viewer(["shop"]).redact(whole, WORDING).say(WORDING)) is is_shown


def test_the_list_names_real_keys_and_opens_none_of_the_engines_codes_whole():
    assert {*disclosure.OPEN_PARAMETERS, *disclosure.SAID_INSTEAD} <= WORDING.keys()
    assert {key.partition(".")[0] for key in engine.WORDING} & disclosure.OPEN_CODES == {"bad_patch"}

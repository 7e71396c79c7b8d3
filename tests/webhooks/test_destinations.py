import json
import threading
from datetime import timedelta

import pytest
from pydantic import SecretStr
from sqlalchemy import select, update
from standardwebhooks import Webhook

from app.clusters.models import Cluster
from app.platform import db, outbox
from app.platform.outbox import Notice
from app.webhooks import service
from jobs import webhooks
from tests.support.endpoint import endpoint
from tests.support.notices import add_notices
from tests.support.portal import fields_in, html, text


@pytest.fixture
def receiver():
    with endpoint(lambda request: (404 if request.path == "/gone" else 200, "")) as server:
        yield server


@pytest.fixture
def add(portal, receiver):
    admin = portal.api("admin")

    def add_destination(name, **more):
        reply = admin.post(
            "/destinations", json={"name": name, "url": f"{receiver.url}/{name}", "format": "slack"} | more
        )
        assert reply.status_code == 201, reply.text
        return reply.json

    return add_destination


@pytest.fixture
def clusters(portal):
    made = [Cluster(name=name, server="https://127.0.0.1:1") for name in ("production", "staging")]
    db.session.add_all(made)
    db.session.commit()
    return [each.id for each in made]


def announce(event="operation.applied", about="1", words="Something happened.", **where):
    add_notices(event, about, words, **where)
    db.session.commit()
    webhooks.deliver_due()


@pytest.mark.postgresql
def test_each_destination_gets_what_it_chose_once(add, receiver, clusters):
    add("all")
    add("production", clusters=clusters[:1])
    add("staging", clusters=clusters[1:])
    add("merges", events=["operation.merged"])
    for _ in range(2):
        announce(cluster_id=clusters[0])

    assert sorted(request.path for request in receiver.requests) == ["/all", "/production"]


def test_the_settings_destination_is_told_only_what_needs_a_person(portal, receiver):
    portal.configure(webhook_url=SecretStr(receiver.url))
    for event in ("applied", "reflected", "merged", "not_in_repo", "undone"):
        announce(f"operation.{event}")

    assert [json.loads(each.body)["type"] for each in receiver.requests] == [
        "operation.not_in_repo",
        "operation.undone",
    ]


def test_the_reference_verifier_accepts_a_whsec_secret_from_the_page_or_the_settings(portal, add, receiver):
    secret = service.new_secret()
    add("own", format="json", secret=secret)
    portal.configure(webhook_url=SecretStr(receiver.url), webhook_secret=SecretStr(secret))
    announce("drift.found")

    assert [Webhook(secret).verify(each.body, each.headers)["type"] for each in receiver.requests] == [
        "drift.found"
    ] * 2


def test_in_teams_a_users_text_is_not_markdown(add, receiver):
    add("channel", format="teams")
    announce(words="[click](https://example.com)")

    (attachment,) = json.loads(receiver.requests[0].body)["attachments"]
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    assert attachment["content"]["body"][0]["inlines"] == [{"type": "TextRun", "text": "[click](https://example.com)"}]
    assert attachment["content"]["actions"][0]["url"] == "http://127.0.0.1:8080/operations/1"


def test_a_receiver_that_is_slow_does_not_hold_up_another(add):
    reached = threading.Event()
    with (
        endpoint(lambda _request: (200 if reached.wait(8) else 500, "")) as slow,
        endpoint(lambda _request: (reached.set() or 200, "")) as quick,
    ):
        add("a", url=slow.url)
        add("b", url=quick.url)
        announce()

    assert db.session.scalars(select(Notice.problem).where(Notice.attempts == 1)).all() == [None, None]


def test_the_test_button_sends_once_and_the_list_keeps_showing_the_outcome(portal, add, receiver):
    pages, gone, good = portal.pages("admin"), add("gone"), add("good")
    assert "status 404" in text(pages.post(f"/admin/notices/{gone['id']}/test"))
    assert portal.api("admin").post(f"/destinations/{good['id']}/test").json["problem"] is None
    webhooks.deliver_due()
    db.session.execute(update(Notice).values(at=db.now() - timedelta(days=8)))
    db.session.commit()
    webhooks.forget_old()

    assert len(receiver.requests) == 2
    assert [each.text for each in html(pages.get("/admin/notices")).select(".state")] == ["Not delivered", "Delivered"]


def test_a_destination_is_added_edited_and_removed_on_the_pages(portal, receiver, clusters):
    pages, api = portal.pages("admin"), portal.api("admin")
    typed = {"name": "Ops", "format": "json", "url": f"{receiver.url}/hunter22", "clusters_mode": "only"}
    blank = fields_in(pages.get("/admin/notices/new"))
    assert "Name at least one" in text(pages.post("/admin/notices/new", data=blank | typed))
    pages.post("/admin/notices/new", data=blank | typed | {f"cluster_{clusters[1]}": "true"})
    edited = fields_in(pages.get("/admin/notices/1")) | {"namespaces_mode": "only", "namespaces": "Shop"}
    del edited["drift.found"]
    assert pages.post("/admin/notices/1", data=edited).status_code == 303

    stored = api.get("/destinations/1").json
    assert (stored["clusters"], stored["namespaces"]) == (clusters[1:], ["shop"])
    assert set(outbox.EVENTS) - set(stored["events"]) == {"drift.found"}
    announce(cluster_id=clusters[1])
    assert Webhook(blank["secret"]).verify(receiver.requests[0].body, receiver.requests[0].headers)
    shown = [pages.get(path) for path in ("/admin/notices", "/admin/notices/1", "/audit")] + [api.get("/destinations")]
    assert not any(hidden in page.text for page in shown for hidden in ("hunter22", blank["secret"]))

    pages.post("/admin/notices/1/remove")
    assert (api.get("/destinations").json["items"], db.session.scalars(select(Notice)).all()) == ([], [])


def test_bad_input_is_refused_at_its_field(portal, add):
    add("taken")
    admin, good = portal.api("admin"), {"name": "new", "url": "https://example.com/x", "format": "teams"}
    for field, bad in [
        ("name", {"name": "taken"}),
        ("url", {"url": "example.com/x"}),
        ("url", {"url": "https://[x/"}),
        ("secret", {"format": "json"}),
        ("secret", {"secret": "whsec_this is not base64"}),
        ("events", {"events": ["operation.done"]}),
        ("clusters", {"clusters": [7]}),
        ("namespaces", {"namespaces": []}),
    ]:
        assert list(admin.post("/destinations", json=good | bad).json["errors"]) == [field]

import base64
import hashlib
import hmac
import json
from contextlib import contextmanager
from datetime import timedelta

from pydantic import SecretStr
from sqlalchemy import select, update

from app.platform import db
from app.platform.outbox import Notice
from app.webhooks import delivery
from jobs import webhooks
from tests.support.endpoint import endpoint
from tests.support.notices import add_notices


@contextmanager
def receiving(portal, respond=lambda _request: (204, ""), **settings):
    with endpoint(respond) as receiver:
        portal.configure(webhook_url=SecretStr(receiver.url), webhook_secret=SecretStr("şifre"), **settings)
        yield receiver.requests


def announce(text="Something happened.", about="1"):
    add_notices(about=about, text=text)
    db.session.commit()


def let_time_pass():
    db.session.execute(update(Notice).where(Notice.due_at.is_not(None)).values(due_at=db.now()))
    db.session.commit()
    webhooks.deliver_due()


def test_the_signature_covers_id_time_and_body(portal):
    with receiving(portal) as requests:
        announce()
        webhooks.deliver_due()

    (request,) = requests
    signed = f"{request.headers['webhook-id']}.{request.headers['webhook-timestamp']}.{request.body}"
    expected = hmac.new("şifre".encode(), signed.encode(), hashlib.sha256).digest()
    assert request.headers["webhook-signature"] == "v1," + base64.b64encode(expected).decode()


def test_a_refused_notice_is_sent_again_later_under_the_same_id_until_it_is_taken(portal):
    replies = iter([(503, ""), (302, "", ("Location", "/elsewhere")), (200, "")])
    with receiving(portal, lambda _request: next(replies)) as requests:
        announce()
        webhooks.deliver_due()
        webhooks.deliver_due()
        assert len(requests) == 1
        for _ in range(3):
            let_time_pass()

    assert [request.path for request in requests] == ["/"] * 3
    assert len({request.headers["webhook-id"] for request in requests}) == 1


def test_a_notice_is_given_up_in_the_end_and_holds_back_no_other(portal):
    with receiving(portal, lambda request: (400 if "poison" in request.body else 200, "")) as requests:
        announce("poison")
        announce(about="2")
        for _ in range(10):
            let_time_pass()

    assert ["poison" in request.body for request in requests] == [True, False] + [True] * 7
    assert db.session.get(Notice, 1).problem == "status 400"


def test_a_second_worker_leaves_a_notice_that_is_being_sent(portal):
    def deliver_meanwhile(_request):
        webhooks.deliver_due()
        return 200, ""

    with receiving(portal, deliver_meanwhile) as requests:
        announce()
        webhooks.deliver_due()

    assert len(requests) == 1


def test_of_two_workers_that_read_a_notice_together_one_claims_it(portal):
    with receiving(portal):
        announce()
    notice = db.session.get(Notice, 1)
    with db.engine().begin() as other:
        other.execute(update(Notice).values(attempts=1))

    assert not delivery._claim(notice)


def test_what_is_rolled_back_is_not_announced(portal):
    with receiving(portal) as requests:
        add_notices()
        db.session.flush()
        db.session.rollback()
        webhooks.deliver_due()

    assert requests == []


def test_in_slack_a_users_text_is_neither_link_nor_mention(portal):
    with receiving(portal, webhook_format="slack") as requests:
        announce("<!channel> & @all")
        webhooks.deliver_due()

    link = "<http://127.0.0.1:8080/operations/1|Open in Yeke>"
    assert json.loads(requests[0].body) == {"text": f"&lt;!channel&gt; &amp; @\N{ZERO WIDTH SPACE}all\n{link}"}


def test_the_outbox_keeps_a_week_and_nothing_without_a_receiver(portal):
    announce(about="unheard")
    with receiving(portal):
        announce(about="old")
        db.session.execute(update(Notice).filter_by(about="old").values(at=db.now() - timedelta(days=8)))
        announce(about="new")
    webhooks.forget_old()

    assert db.session.scalars(select(Notice.about)).all() == ["new"]

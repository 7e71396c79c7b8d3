import json
import logging

import pytest
import structlog
from pydantic import SecretStr
from sqlalchemy import event
from sqlalchemy.orm import Session

from app.platform import audit, db
from app.server import logs
from jobs import job


@pytest.fixture
def logging_on(portal, capsys, monkeypatch):
    """Starts the log, and gives a function that reads its new entries."""
    monkeypatch.setattr(logging.root, "handlers", [])

    def start():
        structlog.contextvars.clear_contextvars()
        logs.set_up()
        return lambda parse=json.loads: [parse(line) for line in capsys.readouterr().err.splitlines()]

    yield start
    structlog.reset_defaults()
    logging.captureWarnings(False)
    event.remove(Session, "pending_to_persistent", logs._log_once_committed)


def fail_holding(secret):
    raise ValueError("the cause")


@pytest.mark.parametrize("form", ["json", "text"])
def test_a_logged_traceback_shows_no_local_variables(portal, logging_on, form):
    portal.configure(log_format=form)
    entries = logging_on()
    try:
        fail_holding("EULAV-TERCES"[::-1])
    except ValueError:
        structlog.get_logger().exception("failed")

    logged = "".join(entries(str))
    assert "ValueError: the cause" in logged
    assert "SECRET-VALUE" not in logged
    assert logged.startswith("{") == (form == "json")


@pytest.mark.parametrize(
    "quoted",
    [
        "the-hunter22-of-a-setting",
        "postgresql://yeke:hunter22@db/yeke",
        "redis://:hunter22@redis",
        "unix:///redis.sock?password=hunter22",
        "{'Authorization': 'Bearer hunter22'}",
        "yeke_hunter22" + "x" * 35,
        "-----BEGIN OPENSSH PRIVATE KEY-----\nhunter22\n-----END OPENSSH PRIVATE KEY-----",
    ],
)
def test_a_secret_that_a_library_quotes_is_hidden(portal, logging_on, quoted):
    portal.configure(webhook_secret=SecretStr("the-hunter22-of-a-setting"))
    entries = logging_on()

    logging.getLogger("library").error("before %s after", quoted, exc_info=ValueError(quoted))

    (entry,) = entries()
    assert "hunter22" not in json.dumps(entry)
    assert (entry["level"], entry["event"][:6], entry["event"][-5:]) == ("error", "before", "after")


def test_what_a_job_or_a_request_logs_names_its_operation(portal, logging_on):
    entries, library = logging_on(), logging.getLogger("library")

    job(lambda operation_id: library.warning("in a job"))(7)
    portal.pages().get("/operations/8")
    library.warning("as a request fails")
    job(lambda: library.warning("in another job"))()

    assert [entry.get("operation") for entry in entries()] == [7, 8, None]


def test_audit_events_are_logged_once_committed_and_without_details(logging_on):
    entries = logging_on()
    audit.record(None, "operation.discarded", "production", operation=3)
    db.session.flush()
    db.session.rollback()
    audit.record(None, "operation.reflection", "production", operation=4, state="reflected", reason="hunter22")
    audit.record(None, "login.failed", "admin", address="hunter22")
    db.session.commit()

    login, reflection = sorted(entries(), key=lambda entry: entry["event"])  # one commit's events have no order
    assert (reflection["event"], reflection["operation"], reflection["state"]) == (
        "operation.reflection",
        4,
        "reflected",
    )
    assert "hunter22" not in json.dumps([reflection, login])

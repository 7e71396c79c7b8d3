import csv
import io
import json

import pytest
from sqlalchemy import text
from sqlalchemy.exc import DatabaseError

from app.platform import audit
from app.platform.db import session


@pytest.mark.parametrize("statement", ["UPDATE audit_events SET actor = 'nobody'", "DELETE FROM audit_events"])
def test_the_database_refuses_to_change_the_trail(portal, statement):
    with pytest.raises(DatabaseError, match="append-only"):
        session.execute(text(statement))


@pytest.mark.postgresql
def test_the_trail_is_searched_and_read_in_pages(portal):
    audit.record(None, "repository.other", "shop-9")
    for number in range(5):
        audit.record(None, "repo.edited", f"shop-{number}", note="100% Şimdi" if number == 2 else "")
    session.commit()
    api = portal.api("support")
    first = api.get("/audit?action=repo&limit=3").json
    rest = api.get(f"/audit?action=repo&limit=3&cursor={first['next']}").json
    assert [event["subject"][-1] for event in first["items"] + rest["items"]] == list("43210")
    assert rest["next"] is None
    for words in ("%25", "Şimdi", "SHOP-2"):
        assert [event["subject"] for event in api.get(f"/audit?text={words}").json["items"]] == ["shop-2"]


def test_exported_cells_stay_text(portal):
    subject = '=HYPERLINK("x"),\n"ğ"'
    audit.record(None, "repo.created", subject)
    session.commit()
    pages = portal.pages("support")
    (row,) = csv.DictReader(io.StringIO(pages.get("/audit/export?action=repo.created").data.decode("utf-8-sig")))
    assert row["subject"] == f"'{subject}"
    exported = portal.api("support").get("/audit/export?action=repo.created&format=jsonl")
    assert json.loads(exported.text)["subject"] == subject

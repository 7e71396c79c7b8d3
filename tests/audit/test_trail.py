import ast
import csv
import io
import json
import re
from datetime import UTC, datetime

import pytest
from sqlalchemy import text
from sqlalchemy.exc import DatabaseError

from app.audit.wording import SENTENCES
from app.platform import audit
from app.platform.audit import Event
from app.platform.db import session
from app.platform.settings import ASSETS
from tests.support.portal import html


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


def subjects(api, **query):
    return [event["subject"] for event in api.get("/audit", query_string=query).json["items"]]


@pytest.mark.postgresql
def test_words_people_and_days_are_found_as_they_are_typed(portal):
    person = portal.add_user("ayse", "admin")
    person.name = "Ayşe Işık"
    audit.record(person, "repo.changed", "by-person", note='Şubat (İstanbul) "a\\b"')
    session.add(Event(action="repo.tested", subject="ÇAY", details={}, at=datetime(2020, 1, 31, 22, tzinfo=UTC)))
    session.commit()
    api = portal.api("support")

    for typed in ("şubat", "ŞUBAT istanbul", "(İSTANBUL)", '"a\\b"', "Ayşe Işık", "ayşe ışık şubat"):
        assert subjects(api, text=typed, action="repo") == ["by-person"], typed
    for typed in ("çay", "Yeke"):
        assert subjects(api, text=typed, action="repo") == ["ÇAY"], typed
    for typed in ("şubat çay", "şbat", "s_bat", ".*", "/"):
        assert subjects(api, text=typed, action="repo") == [], typed
    assert [subjects(api, actor=who, action="repo") for who in ("AYSE", "ayşe IŞIK", "Yeke")] == [
        ["by-person"],
        ["by-person"],
        ["ÇAY"],
    ]
    assert subjects(api, since="2020-01-31", until="2020-01-31") == ["ÇAY"]
    assert subjects(api, until="2020-01-31", zone="Europe/Istanbul") == []
    assert subjects(api, since="2020-02-01", until="2020-02-01", zone="Europe/Istanbul") == ["ÇAY"]
    assert list(api.get("/audit?zone=Mars/Base&since=31.01.2020").json["errors"]) == ["since", "zone"]


@pytest.mark.postgresql
def test_an_object_or_a_changed_value_finds_every_step_of_its_operations(shop):
    image = {"spec": {"template": {"spec": {"containers": [{"name": "web", "image": "web:9.8.7-fix"}]}}}}
    both, other = shop.run(shop.update(image), shop.colour("red")), shop.run(shop.colour("green"))

    def found(words):
        return [event["id"] for event in shop.admin.get("/audit", query_string={"text": words}).json["items"]][::-1]

    for words in ("Deployment web", "deployment/web", "9.8.7-fix"):
        assert found(words) == [event["id"] for event in shop.trail(both)], words
    assert found("green") == [event["id"] for event in shop.trail(other)]
    assert found("containers name: green") == []


def test_events_are_sentences_in_the_readers_language(portal):
    audit.record(portal.user("admin"), "user.role_changed", "<b>ali", old="support", new="admin")
    audit.record(
        None, "operation.reflection", "production", state="reflected", reason=None, commit="a" * 40, branch="main"
    )
    audit.record(None, "unheard.of", "thing")
    session.commit()
    pages = portal.pages("support")

    def said(language):
        return [each.text for each in html(pages.get("/audit", headers={"Accept-Language": language})).select("td > p")]

    assert said("en")[:4] == [
        "Logged in. The address was 127.0.0.1.",
        "unheard.of: thing",
        f"The change is in the repo. The commit is {'a' * 12} on main.",
        "Changed the role of <b>ali from Support to Admin.",
    ]
    assert said("tr")[3] == "<b>ali kullanıcısının rolünü değiştirdi: önce Destek, şimdi Yönetici."
    assert json.loads(html(pages.get("/audit")).select("details pre")[3].text)["details"] == {
        "old": "support",
        "new": "admin",
    }


def test_every_action_that_the_code_records_has_sentences():
    recorded = set()
    for file in (ASSETS / "app").rglob("*.py"):
        for node in ast.walk(ast.parse(source)) if "record(" in (source := file.read_text()) else ():
            is_record = isinstance(node, ast.Call) and ast.unparse(node.func).endswith("record")
            is_action = isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "action"
            for part in node.args if is_record else [node.value] if is_action else ():
                choices = [part.body, part.orelse] if isinstance(part, ast.IfExp) else [part]
                recorded |= {str(each.value) for each in choices if isinstance(each, ast.Constant)}

    actions = {each for each in recorded if re.fullmatch(r"[a-z_]+\.[a-z_]+", each)}
    assert len(actions) > 40
    assert actions - SENTENCES.keys() == set()


@pytest.mark.parametrize("path", ["/audit", "/audit/export"])
def test_a_refused_filter_is_marked_and_the_others_stay(portal, path):
    page = html(portal.pages("support").get(f"{path}?operation={10**20}&text=web"))

    assert page.select_one("[aria-invalid]")["name"] == "operation"
    assert page.select_one("[name=text]")["value"] == "web"

import gzip
import json
from pathlib import Path

import pytest
from sqlalchemy import inspect, select
from sqlalchemy.exc import DBAPIError

from app.backup import archive, service
from app.operations.models import Operation, PlannedChange
from app.platform import db, keys
from app.platform.settings import settings
from app.repos.models import Repo
from tests.support.clusters import add_repo, created, grant
from tests.support.commands import refuses, succeeds
from tests.support.portal import text, use_data
from tests.support.shop import state

KEY_OF_THE_FIRST_RELEASES_BACKUP = "6S2Hws07Xx4qOqY19ucAxwxrcddkpdfhCeodGy6bsp0="  # it guards only a sandbox long gone


@pytest.fixture
def move(tmp_path, monkeypatch, new_database):
    """To a new host, which has only the key."""

    def move(kind="sqlite", key=None):
        monkeypatch.setenv("YEKE_ENCRYPTION_KEY", keys.known()[0] if key is None else key)
        (tmp_path / "elsewhere").mkdir()
        use_data(monkeypatch, tmp_path / "elsewhere", new_database(kind))

    return move


@pytest.fixture
def backup(portal, tmp_path):
    add_repo(portal)
    succeeds("backup", tmp_path / "backup")
    return tmp_path / "backup"


def everything():
    tables = (table for table in db.Base.metadata.sorted_tables if table.name not in service.LEFT_OUT)
    return {table.name: db.session.execute(select(table).order_by(*table.primary_key)).all() for table in tables}


@pytest.mark.postgresql
@pytest.mark.long
def test_a_backup_brings_everything_back_on_the_other_kind_of_database(bound, database, move, tmp_path):
    done, waiting = bound.run(bound.scale(3), reason="ıİ 🙂 \\"), bound.plan(bound.colour("red"))
    spare = created(bound.admin.post("/repos", json={"name": "spare", "remote": bound.repo.remote, "branch": "main"}))
    bound.admin.delete(f"/repos/{spare['id']}")
    browser, before = bound.portal.pages("admin"), everything()
    succeeds("backup", tmp_path / "backup")
    assert "PRIVATE KEY" not in gzip.decompress((tmp_path / "backup").read_bytes()).decode()
    assert (tmp_path / "backup").stat().st_mode & 0o077 == 0

    move("sqlite" if database == "postgresql" else "postgresql")
    succeeds("restore", tmp_path / "backup")

    after = everything()
    assert after["audit_events"].pop().action == "backup.restored"
    assert after == before
    assert (bound.get(done), browser.get("/account").status_code) == (done, 303)
    assert state(bound.finish(waiting)) == ("reflected", None)
    again = created(bound.admin.post("/repos", json={"name": "spare", "remote": bound.repo.remote, "branch": "main"}))
    assert again["id"] > spare["id"]
    with pytest.raises(DBAPIError, match="append-only"):
        db.session.connection().exec_driver_sql("DELETE FROM audit_events")


@pytest.mark.postgresql
def test_a_backup_of_the_first_release_comes_back_whole(portal, database, move):
    """Release 0.1.0 made it from the `bound` shop, after token 8 and grant 2 were revoked."""
    backup = Path(__file__).with_name("made-by-0.1.0.backup")
    move(database, KEY_OF_THE_FIRST_RELEASES_BACKUP)
    succeeds("restore", backup)

    service.back_up(again := settings().data_dir / "again")
    restored = list(archive.read(again)[1])
    for table, row in archive.read(backup)[1]:
        kept = {name: value for name, value in row.items() if name in db.Base.metadata.tables[table].c}
        assert any(name == table and kept.items() <= other.items() for name, other in restored), (table, row)
    first = db.session.get_one(Operation, 1)  # its other columns have moved to records of their own
    (old,) = (row for table, row in archive.read(backup)[1] if (table, row.get("id")) == ("operations", 1))
    assert (first.apply.digest, first.approver.id) == (old["approved_digest"], old["approver_id"])
    assert (first.branch, first.commit, first.reflect) == (old["branch"], old["commit"], old["box"])
    assert everything()["host_pins"][0].host_key == db.session.scalars(select(Repo)).one().host_key  # all decrypts

    admin, pages = portal.api("admin"), portal.pages("operator")
    assert [state(each) for each in admin.get("/operations").json["items"]] == [
        ("not_applicable", "off_by_operator"),
        ("reflected", None),
    ]
    assert "replicas: 3" in text(pages.get("/operations/1"))
    assert "the sale" in text(pages.get("/clusters/1/drift"))
    assert portal.user("on-call").signed_on_at
    if database == "sqlite":  # its ids were not counted before, so the migration goes by the trail
        assert admin.get("/tokens").json["items"][0]["id"] == 9
        assert grant(portal, None) == 3

    assert b"wrong-field" in gzip.decompress(backup.read_bytes())
    for path in ("/audit?action=login.failed", "/audit/export", "/audit/export?format=jsonl"):
        assert "(unknown user)" in admin.get(path).text
        assert "wrong-field" not in admin.get(path).text
    assert admin.get("/audit?text=wrong-field").json["items"] == []


@pytest.mark.long
def test_what_went_on_after_the_backup_is_not_done_again(bound, move, tmp_path):
    applied = created(bound.approve(bound.plan(bound.scale(3))))
    succeeds("backup", tmp_path / "backup")
    commit = bound.settled(applied)["reflection"]["commit"]
    bound.run(bound.scale(2))  # the repo is as the first operation expects it again
    move()
    succeeds("restore", tmp_path / "backup")
    bound.sweep()
    assert (bound.get(applied)["reflection"]["commit"], len(bound.repo.commits())) == (commit, 3)


@pytest.mark.postgresql
def test_a_backup_is_of_one_moment(shop, tmp_path, monkeypatch):
    real = service._entries

    def entries(connection, table):
        if table.name == PlannedChange.__tablename__:  # after the operations have been read
            shop.plan(shop.scale(3))
        return real(connection, table)

    monkeypatch.setattr(service, "_entries", entries)
    succeeds("backup", tmp_path / "backup")
    assert db.session.scalar(select(PlannedChange))
    assert b'["changes"' not in gzip.decompress((tmp_path / "backup").read_bytes())


def of_a_newer_version(content):
    header, rest = gzip.decompress(content).split(b"\n", 1)
    return gzip.compress(json.dumps(json.loads(header) | {"yeke_revision": "9999"}).encode() + b"\n" + rest)


@pytest.mark.postgresql
@pytest.mark.parametrize(
    ("spoil", "key", "cause"),
    [
        (lambda content: content[:-4], None, "is damaged"),
        (lambda content: b"apiVersion: v1\n", None, "not made by `yeke backup`"),
        (of_a_newer_version, None, "newer version"),
        (bytes, keys.generate(), "another key"),
        (bytes, "", "is missing"),
    ],
    ids=["cut short", "another file", "newer", "wrong key", "no key"],
)
@pytest.mark.long
def test_a_restore_that_cannot_succeed_leaves_the_database_empty(backup, database, move, spoil, key, cause):
    backup.write_bytes(spoil(backup.read_bytes()))
    move(database, key)
    assert cause in refuses("restore", backup)
    assert inspect(db.engine()).get_table_names() == []


def test_neither_command_overwrites_anything(backup, tmp_path):
    assert "exists already" in refuses("backup", backup)
    assert "is in use" in refuses("restore", backup)
    assert "No such file or directory" in refuses("backup", tmp_path / "nowhere" / "backup")
    assert db.session.scalars(select(Repo)).one()

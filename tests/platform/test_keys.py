import pytest
from pydantic import SecretStr
from sqlalchemy import select, text

from app import startup
from app.clusters.models import Cluster
from app.operations.models import PlannedChange
from app.platform import db, key_rotation, keys, vault
from app.platform.errors import Unusable
from app.platform.settings import settings
from app.repos.models import Repo
from tests.support.clusters import add_repo, trail
from tests.support.commands import refuses, succeeds
from tests.support.portal import use_data
from tests.support.processes import refusal


def secrets():
    db.session.remove()
    columns = (Repo.private_key, Cluster.kubeconfig, PlannedChange.before)
    return [vault.cookie_key(), *(db.session.scalars(select(column)).all() for column in columns)]


def give_keys(portal, *given):
    portal.configure(encryption_key=SecretStr(",".join(given)))


@pytest.mark.postgresql
def test_after_a_rotation_the_new_key_alone_reads_everything(shop, monkeypatch):
    monkeypatch.setattr(key_rotation, "BATCH", 2)
    add_repo(shop.portal)
    plans = [shop.plan(shop.scale(number)) for number in range(3, 8)]
    before, (old,) = secrets(), keys.known()
    succeeds("rotate-key")
    new, kept = keys.known()
    assert (kept, keys.file().stat().st_mode & 0o077) == (old, 0)
    keys.file().write_text(new)
    startup.prepare()
    assert secrets() == before
    assert shop.finish(plans[-1])["status"] == "done"
    assert len(trail("encryption_key.rotated")) == 1


def test_with_keys_from_the_settings_the_old_one_is_demanded_until_the_rotation_has_finished(portal):
    add_repo(portal)
    before, (old,) = secrets(), keys.known()
    give_keys(portal, old)
    new = refuses("rotate-key").split()[-1]
    give_keys(portal, new)
    with pytest.raises(Unusable, match="another key than the one in YEKE_ENCRYPTION_KEY"):
        startup.prepare()
    give_keys(portal, new, old)
    succeeds("rotate-key")
    give_keys(portal, new)
    startup.prepare()
    assert secrets() == before


def test_a_value_that_is_written_during_the_rotation_is_kept(portal, monkeypatch):
    repo_id, real = add_repo(portal), key_rotation._rewrite

    def rewrite(column, rows):
        if column is Repo.__table__.c.private_key:
            db.session.get(Repo, repo_id).private_key = "newer"
            db.session.commit()
        return real(column, rows)

    monkeypatch.setattr(key_rotation, "_rewrite", rewrite)
    succeeds("rotate-key")
    assert secrets()[1] == ["newer"]


def test_a_rotation_that_cannot_read_a_value_names_it_and_leaves_the_old_key_in_force(portal):
    add_repo(portal)
    db.session.execute(text("UPDATE repos SET private_key = 'spoilt'"))
    db.session.commit()
    assert "repos.private_key of row 1" in refuses("rotate-key")
    keys.file().write_text(keys.known()[0])
    with pytest.raises(Unusable, match="until `yeke rotate-key` has finished"):
        startup.prepare()


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "is missing"), ("hunter2", "is not a key"), (keys.generate(), "another key")],
    ids=["empty", "malformed", "wrong"],
)
def test_a_bad_key_stops_the_start(portal, content, cause):
    keys.file().write_text(content)
    with pytest.raises(Unusable, match=cause):
        startup.prepare()
    assert keys.file().read_text() == content


@pytest.mark.only_on("postgresql")
@pytest.mark.long
def test_a_second_host_needs_the_first_ones_key_and_nothing_else(portal, tmp_path, monkeypatch):
    cookie_key, (key,) = vault.cookie_key(), keys.known()
    use_data(monkeypatch, tmp_path / "second", settings().database_url)
    assert "Every host needs the same one" in refusal("worker")
    assert not keys.file().exists()
    give_keys(portal, key)
    startup.prepare()
    assert vault.cookie_key() == cookie_key

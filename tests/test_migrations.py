import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from click.testing import CliRunner
from sqlalchemy import MetaData, func, insert, select, text
from sqlalchemy.exc import DBAPIError

from app import startup
from app.platform import db
from app.platform.errors import Unusable
from app.platform.vault import Seal
from migrations import new
from tests.support.databases import sample_row
from tests.support.portal import use_data

pytestmark = pytest.mark.postgresql


@pytest.fixture(autouse=True)
def empty(database, new_database, tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        use_data(patch, tmp_path / "data", new_database(database))
        yield
        use_data(patch, tmp_path)


@pytest.fixture
def migrations(tmp_path, monkeypatch):
    """A copy to write to."""
    monkeypatch.setattr(startup, "MIGRATIONS", shutil.copytree(startup.MIGRATIONS, tmp_path / "migrations"))
    return startup.MIGRATIONS / "versions"


def tables(connection):
    found = MetaData()
    found.reflect(connection)
    return [table for table in found.sorted_tables if table.name != "alembic_version"]


def populate(connection):
    """One row in each table that has none, with every column filled. Each refers to the others' rows."""
    for table in tables(connection):
        if not connection.scalar(select(func.count()).select_from(table)):
            connection.execute(insert(table).values(sample_row(table)))


def contents(connection):
    rows = ((table.name, connection.execute(select(table)).mappings().one()) for table in tables(connection))
    return {(name, column): value for name, row in rows for column, value in row.items()}


def upgrade_through_every_migration():
    for revision in startup.revisions():
        with startup.alone() as connection:
            before = contents(connection)
            startup.migrate(connection, revision)
            populate(connection)
            after = contents(connection)
        assert {cell: after[cell] for cell in before if cell in after}.items() <= before.items()
        assert {table for table, _ in before} <= {table for table, _ in after}
    with db.engine().connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), db.Base.metadata) == []


def write_migration(title):
    result = CliRunner().invoke(new.main, [title], catch_exceptions=False)
    return result.exit_code, result.output


def test_a_populated_database_goes_through_every_migration_and_matches_the_models():
    upgrade_through_every_migration()
    for change in ("UPDATE audit_events SET actor = 'support'", "DELETE FROM audit_events"):
        with db.engine().connect() as connection, pytest.raises(DBAPIError, match="append-only"):
            connection.execute(text(change))


@pytest.mark.only_on("sqlite")  # PostgreSQL never reuses an id
def test_no_table_whose_rows_get_deleted_reuses_an_id():
    startup.prepare()
    rows = db.session.execute(text("SELECT name, sql FROM sqlite_master WHERE type = 'table'"))
    reusing = {name for name, sql in rows if "\tid INTEGER" in sql and "AUTOINCREMENT" not in sql}
    assert reusing == {"audit_events", "clusters", "host_pins", "operations", "seal", "users"}


@pytest.mark.long
def test_generated_migrations_have_plain_types_and_rebuild_a_table_that_others_refer_to(migrations, monkeypatch):
    shutil.rmtree(migrations)
    migrations.mkdir()
    assert write_migration("The first tables")[0] == 0
    assert "nothing to write" in write_migration("Nothing")[1]
    monkeypatch.setattr(db.Base.metadata.tables["users"].c.email, "nullable", True)
    assert write_migration("Let users have no email")[0] == 0
    assert startup.revisions() == ["0001", "0002"]
    assert not any("app." in file.read_text() for file in migrations.glob("*.py"))
    upgrade_through_every_migration()


def test_a_migration_that_fails_leaves_the_database_as_it_was(migrations):
    startup.prepare()
    last = startup.revisions()[-1]
    steps = "    op.drop_table('seal')\n    op.execute('not SQL')\n"
    head = f"from alembic import op\nrevision, down_revision = 'broken', '{last}'\n"
    (migrations / "broken.py").write_text(f"{head}def upgrade():\n{steps}")
    with pytest.raises(DBAPIError):
        startup.prepare()
    assert db.session.scalars(select(Seal)).one()


@pytest.mark.only_on("postgresql")
def test_hosts_that_start_at_once_migrate_once():
    together = threading.Barrier(4)
    with ThreadPoolExecutor(4) as hosts:
        list(hosts.map(lambda _: (together.wait(), startup.prepare()), range(4)))
    assert db.session.scalars(select(Seal)).one()


def test_a_database_from_a_newer_version_stops_the_start():
    startup.prepare()
    db.session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    db.session.commit()
    with pytest.raises(Unusable, match="newer version of Yeke"):
        startup.prepare()

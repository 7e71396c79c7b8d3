"""Make the audit trail append-only. On SQLite, a migration that rebuilds that table must make the triggers again."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        refuse = "BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END"
        op.execute(f"CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit_events {refuse}")
        op.execute(f"CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit_events {refuse}")
        taken = "WHEN EXISTS (SELECT 1 FROM audit_events WHERE id = NEW.id)"  # REPLACE fires no delete trigger
        op.execute(f"CREATE TRIGGER audit_no_replace BEFORE INSERT ON audit_events {taken} {refuse}")
        return
    op.execute(
        "CREATE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql"
        " AS $$ BEGIN RAISE EXCEPTION 'the audit trail is append-only'; END $$"
    )
    op.execute(
        "CREATE TRIGGER audit_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_events"
        " EXECUTE FUNCTION refuse_audit_change()"
    )

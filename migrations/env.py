from alembic import context
from sqlalchemy import Enum, String, TypeDecorator

from app.platform.db import Base


def plain_type(kind, item, _context):
    """A migration must outlive the code of its day, so it names only SQLAlchemy's own types."""
    if kind != "type":
        return False
    while isinstance(item, TypeDecorator):
        item = item.impl
    return f"sa.{String(item.length) if isinstance(item, Enum) else item!r}"


connection = context.config.attributes["connection"]
context.configure(connection, target_metadata=Base.metadata, render_as_batch=True, render_item=plain_type)
with context.begin_transaction():
    context.run_migrations()

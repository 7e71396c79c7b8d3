import secrets
from datetime import datetime
from typing import TYPE_CHECKING

from sqlalchemy import Index, text
from sqlalchemy.orm import Mapped, mapped_column

from app.platform.columns import Encrypted
from app.platform.db import Base

if TYPE_CHECKING:
    from app.bindings.models import Binding

_IN_USE = text("removed_at IS NULL")


def new_version() -> str:
    """Return a new version stamp.

    It is random rather than counted, so that it never comes back after a row was deleted and made again.
    """
    return secrets.token_hex(8)


class Cluster(Base):
    """A registered cluster. Removal keeps the row, without its credential, since operations refer to it."""

    __tablename__ = "clusters"
    __table_args__ = (Index(None, "name", unique=True, sqlite_where=_IN_USE, postgresql_where=_IN_USE),)

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    server: Mapped[str]  # the API server's address, for display
    kubeconfig: Mapped[str | None] = mapped_column(Encrypted)
    server_context: Mapped[str | None]  # in place of a kubeconfig: a context of the server's own configuration
    credential_version: Mapped[str] = mapped_column(default=new_version)  # changes with whom Yeke acts as
    second_approver: Mapped[bool] = mapped_column(default=False)
    impersonate: Mapped[bool] = mapped_column(default=False)
    removed_at: Mapped[datetime | None]

    if TYPE_CHECKING:  # app.bindings.models adds it, since bindings build on clusters
        binding: Mapped[Binding | None]

"""Ties the database to its encryption key, so that a host with the wrong key refuses to start."""

import secrets

from cryptography.fernet import InvalidToken
from sqlalchemy import Connection, insert, select
from sqlalchemy.orm import Mapped, mapped_column

from app.platform import keys
from app.platform.columns import Encrypted
from app.platform.db import Base, engine
from app.platform.errors import Unusable
from app.platform.settings import settings


class Seal(Base):
    """One row, written at the first start. A host that can decrypt it has the right key."""

    __tablename__ = "seal"

    id: Mapped[int] = mapped_column(primary_key=True)
    cookie_key: Mapped[str] = mapped_column(Encrypted)  # here, so that all hosts share it without being told


def open_seal(connection: Connection) -> None:
    """Check that this host's key fits the database. A key is made only for a database that has never had one."""
    is_new = connection.scalar(select(Seal.id)) is None
    if is_new and not keys.known():
        keys.add_to_file()
    _require_key()
    if is_new:
        connection.execute(insert(Seal).values(id=1, cookie_key=secrets.token_urlsafe()))
    try:
        connection.scalar(select(Seal.cookie_key))
    except InvalidToken:
        raise Unusable(
            f"The data was encrypted with another key than the one in {keys.whereabouts()}; put that key there. "
            "After a change of keys, the old one must stay until `yeke rotate-key` has finished."
        ) from None


def cookie_key() -> str:
    if given := settings().secret_key:
        return given.get_secret_value()
    with engine().connect() as connection:
        return connection.scalars(select(Seal.cookie_key)).one()


def _require_key() -> None:
    if not keys.known():
        raise Unusable(
            f"The key that the data was encrypted with is missing; put it into {keys.file()}, "
            "or set YEKE_ENCRYPTION_KEY to it. Every host needs the same one."
        )
    try:
        keys.cipher()
    except ValueError:
        raise Unusable(
            f"{keys.whereabouts()} holds something that is not a key (32 bytes in base64, 44 characters); correct it."
        ) from None

import secrets

from cryptography.fernet import InvalidToken
from sqlalchemy import Connection, insert, select

from app import keys
from app.db import engine
from app.errors import Unusable
from app.settings import settings
from app.vault.models import Seal


def open_seal(connection: Connection) -> None:
    """A key is made only for a database that has never had one."""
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

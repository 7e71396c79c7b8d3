"""Encrypts everything anew with the first key, while Yeke keeps running. It can be interrupted and run again."""

from collections.abc import Iterator, Sequence
from typing import Any

from cryptography.fernet import InvalidToken
from sqlalchemy import Column, Row, Text, literal, select, tuple_, type_coerce, update

from app.platform import audit, keys
from app.platform.columns import Encrypted
from app.platform.db import Base, engine, session
from app.platform.errors import Unusable
from app.platform.vault import Seal

BATCH = 200


def encrypt_anew() -> int:
    """Encrypt every stored secret with the first key, and return how many there were.

    The seal goes last, so that no start succeeds without the old key while anything still needs it.
    """
    columns = [c for table in Base.metadata.tables.values() for c in table.columns if isinstance(c.type, Encrypted)]
    columns.sort(key=lambda column: column.table is Seal.__table__)
    count = sum(_rewrite(column, rows) for column in columns for rows in _batches(column))
    audit.record(None, "encryption_key.rotated", "yeke", values=count)
    session.commit()
    return count


def _batches(column: Column[Any]) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
    key = column.table.primary_key.columns
    first = page = select(type_coerce(column, Text), *key).where(column.is_not(None)).order_by(*key).limit(BATCH)
    while True:
        with engine().connect() as connection:
            rows = connection.execute(page).all()
        if not rows:
            return
        yield rows
        page = first.where(tuple_(*key) > tuple(rows[-1][1:]))


def _rewrite(column: Column[Any], rows: Sequence[Row[*tuple[Any, ...]]]) -> int:
    """Encrypt one column's values again, and return their number.

    A value that changed since it was read is left alone: its writer used the first key.
    """
    cipher, table = keys.cipher(), column.table
    with engine().begin() as connection:
        for token, *key in rows:
            try:
                anew = literal(cipher.rotate(token).decode(), Text)
            except InvalidToken:
                problem = f"No key in {keys.whereabouts()} decrypts {column} of row {key[0]}"
                raise Unusable(f"{problem}; add the key that it was written with, and run this again.") from None
            its_row = (part == value for part, value in zip(table.primary_key.columns, key, strict=True))
            connection.execute(update(table).where(*its_row, type_coerce(column, Text) == token).values({column: anew}))
    return len(rows)

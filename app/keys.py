"""The server's own two keys: from the settings, else from files in the data folder that the first start makes."""

import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from cryptography.fernet import Fernet, MultiFernet

from app.settings import settings


def secret_key() -> str:
    given = settings().secret_key
    return given.get_secret_value() if given else _from_file("secret.key")


@cache
def cipher() -> MultiFernet:
    """Of several keys, the first encrypts and any decrypts."""
    given = settings().encryption_key
    keys = given.get_secret_value() if given else _from_file("encryption.key")
    return MultiFernet([Fernet(key) for key in keys.replace(",", " ").split()])


def _from_file(name: str) -> str:
    path = settings().data_dir / name
    if not path.exists():
        _create(path)
    return path.read_text().strip()


def _create(path: Path) -> None:
    """By a link, so that processes starting together all read one whole key."""
    with tempfile.NamedTemporaryFile(dir=path.parent, buffering=0) as draft, suppress(FileExistsError):
        draft.write(Fernet.generate_key() + b"\n")
        path.hardlink_to(draft.name)

"""The keys that encrypt stored credentials: from the settings, else from a file in the data folder."""

import io
from functools import lru_cache
from pathlib import Path

from cryptography.fernet import Fernet, MultiFernet

from app.adapters.files import whole_file
from app.platform.settings import settings

FILE_NAME = "encryption.key"


def cipher() -> MultiFernet:
    """Return the cipher for the current keys.

    The first key encrypts and any decrypts. The file is read each time, so that a rotation needs no restart.
    """
    return _cipher(tuple(known()))


@lru_cache(1)
def _cipher(keys: tuple[str, ...]) -> MultiFernet:
    return MultiFernet([Fernet(key) for key in keys])


def known() -> list[str]:
    given = settings().encryption_key
    try:
        return (given.get_secret_value() if given else _read(settings().data_dir)).replace(",", " ").split()
    except FileNotFoundError:
        return []


def _read(data_dir: Path) -> str:
    """Read the key file. It is unbuffered, since a request reads it once for each encrypted value."""
    with io.FileIO(f"{data_dir}/{FILE_NAME}") as keys:
        return keys.readall().decode(errors="replace")


def file() -> Path:
    return settings().data_dir / FILE_NAME


def whereabouts() -> str:
    return "YEKE_ENCRYPTION_KEY" if settings().encryption_key else str(file())


def generate() -> str:
    return Fernet.generate_key().decode()


def add_to_file() -> None:
    """Add a new key to the key file, in first place."""
    with whole_file(file()) as keys:
        keys.write("\n".join([generate(), *known(), ""]).encode())

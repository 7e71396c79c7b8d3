"""Keeps the output of kustomize and helm on disk, for other workers and for after a restart."""

import zlib

from cryptography.fernet import InvalidToken

from app.adapters.disk_cache import DiskCache
from app.platform import keys
from app.platform.settings import settings

MAX_BYTES = 512 * 2**20


class RenderCache:
    """An `app.engine.tools.Store`. It encrypts what it keeps, since a render can hold Secret values."""

    def __init__(self) -> None:
        self._files = DiskCache(settings().data_dir / "renders", MAX_BYTES)

    def get(self, key: str) -> bytes | None:
        token = self._files.get(key)
        try:
            return token and zlib.decompress(keys.cipher().decrypt(token))
        except InvalidToken:  # written under a key that has since been dropped
            return None

    def put(self, key: str, content: bytes) -> None:
        self._files.put(key, keys.cipher().encrypt(zlib.compress(content, 1)))

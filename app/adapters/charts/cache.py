"""Keeps chart archives on disk, where all of a host's processes find them."""

import contextlib
import hashlib
import math
import os
import struct
import time
from pathlib import Path

MAX_BYTES = 256 * 2**20
_EXPIRY = struct.Struct("!d")


class ArchiveCache:
    """A folder of cached chart archives. Each file holds a checksum, the time at which it expires, and the archive."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, key: str) -> bytes | None:
        """Return the cached archive, or None if its file is missing, damaged or expired."""
        try:
            content = self._file(key).read_bytes()
            os.utime(self._file(key))
        except OSError:
            return None
        checksum, rest = content[:32], content[32:]
        if hashlib.sha256(rest).digest() != checksum or _EXPIRY.unpack_from(rest)[0] <= time.time():
            return None
        return rest[_EXPIRY.size :]

    def put(self, key: str, archive: bytes, seconds: float | None) -> None:
        """Stores the archive, without `seconds` for good, and drops those used longest ago to make room."""
        file, rest = self._file(key), _EXPIRY.pack(math.inf if seconds is None else time.time() + seconds) + archive
        with contextlib.suppress(OSError):  # a cache that cannot be written costs only time
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            file.write_bytes(hashlib.sha256(rest).digest() + rest)
            total = 0
            for other in sorted(self._folder.iterdir(), key=lambda it: (it == file, it.stat().st_mtime), reverse=True):
                if (total := total + other.stat().st_size) > MAX_BYTES:
                    other.unlink()

    def _file(self, key: str) -> Path:
        return self._folder / hashlib.sha256(key.encode()).hexdigest()

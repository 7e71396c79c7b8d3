"""A bounded cache of bytes in a folder, which all of a host's processes share. It may be deleted at any time."""

import contextlib
import hashlib
import math
import os
import struct
import time
from collections import Counter
from pathlib import Path

_EXPIRY = struct.Struct("!d")
_TRIMS = 20  # for each time that the cache is filled
_written = Counter[Path]()  # bytes that this process has put into each folder since it last trimmed it


class DiskCache:
    """Each file holds a checksum, the time at which it expires, and the content."""

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._folder, self._max_bytes = folder, max_bytes

    def get(self, key: str) -> bytes | None:
        """Return the content, or None if its file is missing, damaged or expired."""
        try:
            stored = self._file(key).read_bytes()
            os.utime(self._file(key))
        except OSError:
            return None
        checksum, rest = stored[:32], stored[32:]
        if hashlib.sha256(rest).digest() != checksum or _EXPIRY.unpack_from(rest)[0] <= time.time():
            return None
        return rest[_EXPIRY.size :]

    def put(self, key: str, content: bytes, seconds: float | None = None) -> None:
        """Store the content, for good unless `seconds` is given. What was used longest ago makes room."""
        file, rest = self._file(key), _EXPIRY.pack(math.inf if seconds is None else time.time() + seconds) + content
        with contextlib.suppress(OSError):  # a cache that cannot be written costs only time
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            is_first = self._folder not in _written
            _written[self._folder] += file.write_bytes(hashlib.sha256(rest).digest() + rest)
            if is_first or _written[self._folder] > self._max_bytes / _TRIMS:  # listing the folder is slow
                _written[self._folder] = 0
                self._trim(file)

    def _trim(self, newest: Path) -> None:
        total, room = 0, self._max_bytes * (1 - 1 / _TRIMS)
        files = ((file, file.stat()) for file in self._folder.iterdir())
        for file, status in sorted(files, key=lambda pair: (pair[0] == newest, pair[1].st_mtime), reverse=True):
            if (total := total + status.st_size) > room:
                file.unlink(missing_ok=True)

    def _file(self, key: str) -> Path:
        return self._folder / hashlib.sha256(key.encode()).hexdigest()

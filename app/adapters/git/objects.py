"""Reads a commit's listing, and blobs through one long-lived process."""

import hashlib
import os
import subprocess
import threading
import weakref
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from app.adapters.git.address import object_id
from app.adapters.git.command import Repository
from app.adapters.git.errors import LocalFault
from app.engine.cache import Cache
from app.engine.tree import Blob

FILE, LINK, SUBMODULE = "100644", "120000", "160000"
LARGEST_KEPT = 500_000  # bytes
_recent = Cache(8 * LARGEST_KEPT)  # by id, which decides the content in any repo


class TreeListing(NamedTuple):
    blobs: Mapping[str, Blob]
    modes: Mapping[str, str]  # only where the path is not an ordinary file


def read_listing(repository: Repository, sha: str) -> TreeListing:
    blobs, modes = {}, {}
    for row in repository.run("ls-tree", "-r", "-l", "-z", object_id(sha)).split("\0")[:-1]:
        details, _, path = row.partition("\t")
        mode, _, blob_id, size = details.split()
        if mode != FILE:
            modes[path] = mode
        if mode == SUBMODULE:
            continue
        if not size.isdigit():
            raise LocalFault(f"object {blob_id} is missing")
        blobs[path] = Blob(blob_id, int(size), mode == LINK)
    return TreeListing(blobs, modes)


class BlobReader:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._lock = threading.Lock()
        self._batch: _Batch | None = None

    def read(self, blob: Blob) -> bytes:
        if blob.size > LARGEST_KEPT:
            return self._read(blob.id)
        content: bytes = (_recent.peek(blob.id) or _recent.put(blob.id, self._read(blob.id), blob.size))[0]
        return content

    def _read(self, blob_id: str) -> bytes:
        with self._lock:
            for _ in range(2):  # the process may have died, or the mirror been rebuilt under it
                if self._batch is None or self._batch.owner != os.getpid():
                    self._batch = _Batch(self._repository)
                content = self._batch.read(blob_id)
                if content is not None:
                    return content
                self._batch = None
        raise LocalFault(f"object {blob_id} is missing or damaged")


class _Batch:
    def __init__(self, repository: Repository) -> None:
        self.owner = os.getpid()
        self._process = repository.start("cat-file", "--batch")
        weakref.finalize(self, _end, self._process, self.owner)

    def read(self, blob_id: str) -> bytes | None:
        """Return a blob's content, or None unless it hashes to its id. Git itself does not check that here."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests
        assert replies
        try:
            os.write(requests.fileno(), f"{blob_id}\n".encode())
            size = int(replies.readline().split()[2])
        except (OSError, IndexError, ValueError):
            return None
        content = replies.read(size + 1)[:-1]
        digest = hashlib.sha1(b"blob %d\0%b" % (size, content), usedforsecurity=False)
        return content if digest.hexdigest() == blob_id else None


def _end(process: "subprocess.Popen[bytes]", owner: int) -> None:
    if os.getpid() == owner:
        with suppress(OSError), process:
            process.kill()

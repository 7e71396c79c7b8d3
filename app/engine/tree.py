"""A repo's files at one moment, wherever they come from: a git commit, a folder, or another tree plus edits."""

import hashlib
from collections.abc import Callable, Mapping
from typing import NamedTuple

Edits = Mapping[str, bytes | None]  # path -> new content; None removes the file


class Blob(NamedTuple):
    id: str  # changes whenever the content does, so caches may key on it
    size: int
    is_link: bool = False  # the content is then the link's target


class Tree:
    """Paths are relative to the repo's top, with forward slashes."""

    def __init__(self, blobs: Mapping[str, Blob], read: Callable[[str], bytes]) -> None:
        self.blobs = blobs
        self.read = read

    @classmethod
    def of(cls, files: Mapping[str, bytes]) -> "Tree":
        return cls({path: _blob(content) for path, content in files.items()}, files.__getitem__)

    def edited(self, edits: Edits) -> "Tree":
        written = {path: content for path, content in edits.items() if content is not None}
        blobs = {path: blob for path, blob in self.blobs.items() if path not in edits}
        blobs |= {path: _blob(content) for path, content in written.items()}
        return Tree(blobs, lambda path: written[path] if path in written else self.read(path))


def _blob(content: bytes) -> Blob:
    """With git's own id, so that what was learnt about an edit still counts once it is committed."""
    digest = hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False)
    return Blob(digest.hexdigest(), len(content))

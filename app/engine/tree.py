"""A repo's files at one moment, wherever they come from: a git commit, a folder, or another tree plus edits."""

import hashlib
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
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

    @cached_property
    def key(self) -> frozenset[tuple[str, Blob]]:
        """Returns a cache key that is equal for trees with the same files."""
        return frozenset(self.blobs.items())

    def edited(self, edits: Edits) -> "Tree":
        return _Edited(self, edits) if edits else self

    def paths_from(self, prefix: str) -> list[str]:
        """Returns the paths that start with the prefix, in order."""
        paths = self._sorted
        return paths[bisect_left(paths, prefix) : bisect_left(paths, prefix + "\U0010ffff")]

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.blobs)


class _Edited(Tree):
    def __init__(self, base: Tree, edits: Edits) -> None:
        written = {path: content for path, content in edits.items() if content is not None}
        blobs = dict(base.blobs)
        for path in edits:
            blobs.pop(path, None)
        blobs.update((path, _blob(content)) for path, content in written.items())
        super().__init__(blobs, lambda path: written[path] if path in written else base.read(path))
        self._base, self._written = base, written

    def paths_from(self, prefix: str) -> list[str]:
        paths = {*self._base.paths_from(prefix), *(path for path in self._written if path.startswith(prefix))}
        return sorted(path for path in paths if path in self.blobs)


class Seen(NamedTuple):
    """The answers that a tree gave."""

    blobs: dict[str, Blob | None]
    listings: dict[str, list[str]]  # by prefix

    def holds_in(self, tree: Tree) -> bool:
        are_same = [*map(tree.blobs.get, self.blobs)] == [*self.blobs.values()]
        return are_same and all(tree.paths_from(prefix) == paths for prefix, paths in self.listings.items())


class Watched(Tree):
    """A tree that notes what it is asked."""

    def __init__(self, base: Tree) -> None:
        self._base, self.seen = base, Seen({}, {})
        super().__init__(_WatchedBlobs(base, self.seen), self._read)

    def paths_from(self, prefix: str) -> list[str]:
        self.seen.listings[prefix] = paths = self._base.paths_from(prefix)
        return paths

    def _read(self, path: str) -> bytes:
        self.blobs.get(path)
        return self._base.read(path)


class _WatchedBlobs(Mapping[str, Blob]):
    def __init__(self, base: Tree, seen: Seen) -> None:
        self._base, self._seen = base, seen

    def __getitem__(self, path: str) -> Blob:
        self._seen.blobs[path] = blob = self._base.blobs.get(path)
        if blob is None:
            raise KeyError(path)
        return blob

    def __iter__(self) -> Iterator[str]:
        self._seen.listings[""] = paths = self._base.paths_from("")
        return iter(paths)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _blob(content: bytes) -> Blob:
    """Returns a blob with git's own id, so that what was learnt about an edit still counts once it is committed."""
    digest = hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False)
    return Blob(digest.hexdigest(), len(content))

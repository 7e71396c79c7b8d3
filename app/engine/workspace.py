"""A tree as the stages see it: with its scope, its symlinks resolved, and its parses and renders cached."""

import posixpath
import re
import time
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar, cast

from app import yamltext
from app.engine import addresses, mounts
from app.engine.scope import RepoScope, Scope, SourceSettings
from app.engine.tools import Renderer, Tools
from app.engine.tree import Edits, Tree, Watched
from app.messages import Failure

T = TypeVar("T")
MAX_FILE_BYTES = 8 * 2**20
KUSTOMIZATION_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_MAX_LINKS = 40


def folder_of(path: str) -> str:
    return path.rpartition("/")[0] or "."


def joined(folder: str, path: str) -> str:
    """Joins and normalises a path. The repo's top is ".", and a way out of the repo starts with ".." or "/"."""
    if (mount := mounts.of(folder)) == mounts.FIRST:
        return posixpath.normpath(posixpath.join(folder, path))
    own = posixpath.normpath(posixpath.join(mounts.inside(folder), path))
    return own if own.partition("/")[0] in ("", "..") else mounts.outside(mount, own)


def is_under(path: str, folder: str) -> bool:
    """Returns whether a path lies at or under a folder.

    Every path lies under "", but only the first repo's under ".".
    """
    if folder == ".":
        return mounts.of(path) == mounts.FIRST
    return folder in ("", path) or path.startswith(folder + "/")


@dataclass
class Uses:
    """What a render rested on besides its source's files."""

    versions: dict[Renderer, str] = field(default_factory=dict)
    is_complete: bool = True  # False where something else had a say, such as the network
    gave_up_at: float | None = None  # when, by the monotonic clock, a renderer ran out of time or memory

    def still_hold(self, retry_after: float, version_of: Callable[[Renderer], str]) -> bool:
        """Returns whether the render can stand. One that gave up stands for `retry_after` seconds."""
        if self.gave_up_at is not None and time.monotonic() - self.gave_up_at >= retry_after:
            return False
        try:
            return self.is_complete and all(version_of(renderer) == was for renderer, was in self.versions.items())
        except Failure:
            return False


@dataclass(frozen=True, eq=False)
class Workspace:
    tree: Tree
    scope: Scope
    tools: Tools
    edits: Edits = field(default_factory=dict)  # how `tree` differs from the repo
    uses: Uses = field(default_factory=Uses)
    retry_after: float = 0  # seconds, before a render that ran out of time or memory is tried again
    _unedited: "Workspace | None" = None

    def edited(self, edits: Edits) -> "Workspace":
        if not edits:
            return self
        return replace(self, tree=self.tree.edited(edits), edits={**self.edits, **edits}, _unedited=self.unedited)

    @property
    def unedited(self) -> "Workspace":
        return self._unedited or self

    @cached_property
    def tops(self) -> dict[str, str]:
        """The scope's real folder in each repo, by its mount."""
        return {repo.mount: self.resolve(repo.path) or joined(".", repo.path) for repo in self.scope.repos}

    def top_of(self, path: str) -> str:
        """Returns the scope's real folder in the repo that the path lies in."""
        return self.tops.get(mounts.of(path)) or self.tops[mounts.FIRST]

    def in_scope(self, real_path: str) -> bool:
        return is_under(real_path, self.top_of(real_path))

    def repo_at(self, address: str, revision: str) -> RepoScope:
        """Returns the bound repo that a declaration names. Raises `Failure` if there is none, or no copy of it."""
        if (repo := addresses.repo_at(self.scope, address, revision)) is None:
            raise Failure("not_declared.other_repo", address=addresses.shown(address))
        if (why := self.scope.why_unreachable([repo.mount])) and not self.files_under(repo.mount):
            raise Failure.of(why)
        return repo

    def settings(self, folder: str) -> list[SourceSettings]:
        """Returns the settings stated for exactly this folder, or else the defaults."""
        return [s for s in self.scope.sources if self.resolve(s.path) == folder] or [SourceSettings(folder)]

    def folder_settings(self, folder: str) -> SourceSettings:
        """Returns those of a plain folder, for which the settings of the folders above it count too."""
        stated = {path: settings for settings in self.scope.sources if (path := self.resolve(settings.path))}
        nearest_first = sorted((path for path in stated if is_under(folder, path)), key=lambda p: (p == ".", -len(p)))
        above = [stated[path] for path in nearest_first]
        namespace = next((settings.namespace for settings in above if settings.namespace), None)
        return SourceSettings(folder, exclude=bool(above and above[0].exclude), namespace=namespace)

    @cached_property
    def links(self) -> dict[str, str | None]:
        """Returns every symlink in the repo, with its real target."""
        return {path: self.resolve(path) for path, blob in self.tree.blobs.items() if blob.is_link}

    def folders_with(self, *names: str) -> list[str]:
        """Returns the folders, anywhere in the repo, that hold a file of one of these names."""
        return sorted({folder_of(path) for path in self.tree.blobs if path.rpartition("/")[2] in names})

    def resolve(self, path: str) -> str | None:
        """Returns the real path, whether or not it exists. None where it leaves the repo or its links loop."""
        real: list[str] = []
        steps, links = path.split("/")[::-1], 0
        while steps and not path.startswith("/") and links <= _MAX_LINKS:
            if (step := steps.pop()) == "..":
                if not real or real == [mounts.of(real[0])]:
                    return None
                real.pop()
            elif step not in ("", "."):
                real.append(step)
                if (blob := self.tree.blobs.get("/".join(real))) and blob.is_link:
                    path, links = self.tree.read("/".join(real)).decode(errors="replace"), links + 1
                    steps += path.split("/")[::-1]
                    real.pop()
        return None if steps else "/".join(real) or "."

    def is_file(self, path: str) -> bool:
        return self.resolve(path) in self.tree.blobs

    def is_folder(self, path: str) -> bool:
        real = self.resolve(path)
        return real in self.tops or bool(real and self.tree.paths_from(real + "/"))

    def mentions(self, real_path: str, pattern: re.Pattern[bytes]) -> bool:
        """Returns whether the file's content matches, without parsing it."""
        blob = self.tree.blobs.get(real_path)
        if blob is None or blob.size > 8 * MAX_FILE_BYTES:
            return blob is not None

        def look() -> bool:
            return bool(pattern.search(self.tree.read(real_path).replace(b"\0", b"")))  # good enough for UTF-16

        return self.tools.cache.get(("mentions", pattern.pattern, blob.id), look)

    def files_under(self, folder: str, _within: tuple[str, ...] = ()) -> dict[str, str]:
        """Maps the path by which each file at any depth is seen to its real path. A link to nowhere is left out."""
        real = self.resolve(folder)
        if real is None or len(_within) > 3 or any(is_under(link, real) for link in _within):
            return {}
        found: dict[str, str] = {}
        seen_prefix, prefix = ("" if name == "." else name + "/" for name in (folder, real))
        for path in self.tree.paths_from(prefix):
            if not is_under(path, real):
                continue
            seen = seen_prefix + path[len(prefix) :]
            target = self.resolve(path) if self.tree.blobs[path].is_link else path
            if target is not None:
                found |= {seen: target} if target in self.tree.blobs else self.files_under(seen, (*_within, path))
        return found

    def read(self, path: str) -> bytes:
        """Returns a file's bytes. Like `text` and `documents`, it raises `Failure("unreadable_file…")`."""
        return self.tree.read(self._real_file(path))

    def text(self, path: str) -> str:
        try:
            return yamltext.decode(self.read(path))[0]
        except yamltext.Unreadable as error:
            raise Failure("unreadable_file", file=path, line=error.line, problem=error.problem) from None

    def documents(self, path: str) -> list[Any]:
        """Returns a file's parsed documents. They are shared with later plans, so copy before changing."""
        blob = self.tree.blobs[self._real_file(path)]
        return self.tools.cache.get(("documents", path, blob.id), lambda: parsed(self.text(path), path), blob.size)

    def remembered(self, key: Hashable, compute: Callable[["Workspace"], T]) -> T:
        """Returns what `compute` gave last time, if all that it looked up in the tree is still the same.

        `key` holds whatever else decides the value. An edited tree gets the value, but does not replace it.
        """
        known = self.tools.cache.peek(key)
        if known and known[0][1].holds_in(self.tree):
            return cast(T, known[0][0])
        if self.edits:
            return compute(self)
        watched = Watched(self.tree)
        value = compute(replace(self, tree=watched))
        self.tools.cache.put(key, (value, watched.seen), 20 * len(watched.seen.blobs))
        return value

    def run(
        self,
        renderer: Renderer,
        paths: Iterable[str],
        arguments: Sequence[str],
        extra: Mapping[str, bytes] | None = None,
        *,
        network: bool = False,
        attempt: int = 1,
    ) -> str:
        """Runs a renderer on a copy of `paths` (those that exist; links become files) with `extra` files laid over.

        Cached by all of that, unless the network is used. Another `attempt` is run, and cached, on its own.
        """
        real = {path: found for path in sorted(paths) if (found := self.resolve(path)) and found in self.tree.blobs}

        def output() -> bytes:
            files = {path: self.tree.read(found) for path, found in real.items()} | dict(extra or {})
            return renderer(files, arguments, network=network)

        def stored() -> str:
            store = self.tools.store
            if (content := store.get(repr(key)) if store else None) is None:
                content = output()
                if store:
                    store.put(repr(key), content)
            return content.decode(errors="replace")

        if network:
            self.uses.is_complete = False
            return output().decode(errors="replace")
        inputs = tuple((path, self.tree.blobs[found].id) for path, found in real.items())
        extras = tuple(sorted(Tree.of(extra or {}).blobs.items()))
        key = ("run", self.version_of(renderer), tuple(arguments), inputs, extras, attempt)
        return self.tools.cache.get(key, stored, lambda result: len(result) + 20 * len(inputs))

    def version_of(self, renderer: Renderer) -> str:
        self.uses.versions[renderer] = version = renderer.version()
        return version

    def printed(self, text: str, file: str) -> list[Any]:
        """Returns the documents in one piece of a renderer's output. Most pieces are the same in every render."""
        return self.tools.cache.get(("printed", file, text), lambda: parsed(text, file), len(text))

    def _real_file(self, path: str) -> str:
        blob = self.tree.blobs.get(path)
        real = path if blob and not blob.is_link else self.resolve(path)
        if real is None or real not in self.tree.blobs:
            raise Failure("unreadable_file.missing", file=path)
        if self.tree.blobs[real].size > MAX_FILE_BYTES:
            raise Failure("unreadable_file.too_large", file=path, limit=MAX_FILE_BYTES // 2**20)
        return real


def parsed(text: str, file: str) -> list[Any]:
    try:
        return yamltext.load_all(text)
    except yamltext.Unreadable as error:
        raise Failure("unreadable_file", file=file, line=error.line, problem=error.problem) from None

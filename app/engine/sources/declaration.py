"""One reconciler's object, as the code that reads it into sources sees it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from app.engine import mounts
from app.engine.places import Field, InFile, InObject
from app.engine.stage import Found, Source, Stage
from app.engine.workspace import Workspace
from app.kube import Identity
from app.messages import Failure, Message

# What a file holds if it may lead to further folders of the repo.
POINTS_AT_FOLDERS = re.compile(
    rb"kind\W{1,4}(?:Application(?:Set)?|GitRepository|ArtifactGenerator)\b|kustomize\.toolkit\.fluxcd\.io/v"
)


class Reference(NamedTuple):
    """To another object of the repo. Without a name, to all of the kind."""

    kind: str
    namespace: str
    name: str = ""


@dataclass
class Declaration:
    """Remembers what was looked at, so that it is read again only when that changes."""

    workspace: Workspace
    parent: Source
    found: Found
    look_up: Callable[[Reference, Source], Sequence[Found]]
    references: dict[Reference, Sequence[Found]] = field(default_factory=dict)
    files: set[str] = field(default_factory=set)

    @property
    def identity(self) -> Identity:
        return self.found.declared.identity

    @cached_property
    def spec(self) -> Field:
        return self._field(self.found)["spec"]

    def find(self, reference: Reference) -> list[Field]:
        self.references[reference] = found = self.look_up(reference, self.parent)
        return [self._field(one) for one in found]

    def read(self, file: str) -> Field:
        """Returns the first document of a file that need not exist."""
        self.files.add(real := self.workspace.resolve(file) or file)
        documents = self.workspace.documents(real) if self.workspace.is_file(real) else []
        return Field(next(iter(documents), None), InFile(real))

    def folder(self, path: str, mount: str = mounts.FIRST) -> str:
        """Returns the real folder at a path from a repo's top. Raises `Failure` if there is none."""
        path = mounts.outside(mount, path.strip().lstrip("/") or ".")
        real = self.workspace.resolve(path)
        if real is None or not self.workspace.is_folder(real):
            raise Failure("render_failed.no_folder", folder=path)
        return real

    def source(self, stages: Sequence[Stage], folder: str | None, part: str = "", **details: Any) -> Source:
        """Returns a source that it declares. `part` tells several apart; `folder` is None if it reads none."""
        identity, place = self.identity, self._field(self.found).place
        assert isinstance(place, InObject)
        read = (one.declared.identity for found in self.references.values() for one in found)
        declared = Source(
            f"{self.parent.id} > {identity}{part}",
            f"{identity.kind} {identity.name}{part}",
            folder or self.parent.path,
            tuple(stages),
            frozenset(self.files),
            parent=self.parent,
            declaration=place,
            entry=self.parent.entry,
            rests_on=frozenset([identity, *read]),
            deploys=self.parent.deploys or self.parent.layout == "applicationset",
            watches=folder,
        )
        details["pinned"] = details.get("pinned") or self.parent.pinned
        return replace(declared, **details).with_files(self.workspace)

    def not_followed(self, why: Message, folder: str | None = None, part: str = "", **details: Any) -> Source:
        return self.source((), folder, part, problem=why, **details)

    def _field(self, found: Found) -> Field:
        source, declared = found
        in_scope = self.workspace.in_scope(declared.file) or self.workspace.in_scope(source.path)
        return Field(declared.obj, InObject(source.id, declared.identity, declared.file, in_scope))


def may_point_at_folders(workspace: Workspace, source: Source) -> bool:
    """Returns whether the source could declare further ones in this repo, without rendering it."""
    files = (file for file in source.files - source.incidental if file.endswith((".yaml", ".yml", ".json", ".tpl")))
    return source.layout == "applicationset" or any(workspace.mentions(file, POINTS_AT_FOLDERS) for file in files)
